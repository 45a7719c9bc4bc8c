#include "cli/docgen/candidates.hpp"

#include "core/base/text.hpp"

namespace symres::cli {

Candidates candidates_for(std::string_view placeholder) {
  using enum Candidates::Kind;
  if (placeholder == "DIR") return {folders};
  if (placeholder == "PID") return {processes};
  for (const std::string_view name : {"FILE", "PLACE", "PATH", "LOG", "PROGRAM"}) {
    if (contains(placeholder, name)) return {files};
  }
  const std::vector<std::string_view> choices = split(placeholder, "|");
  return choices.size() > 1 ? Candidates{words, {choices.begin(), choices.end()}} : Candidates();
}

Candidates candidates_for(const Option& option) {
  return option.choices.empty() ? candidates_for(option.value_name)
                                : Candidates{Candidates::Kind::words, option.choices};
}

}  // namespace symres::cli
