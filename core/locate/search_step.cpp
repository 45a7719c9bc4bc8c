#include "core/locate/search_step.hpp"

#include <fmt/core.h>

#include <array>

namespace symres {

std::string_view word_for(SearchStep::Outcome outcome) {
  constexpr std::array kWords = {"not-found", "refused", "used", "skipped"};
  return kWords[static_cast<size_t>(outcome)];
}

std::string describe(const SearchStep& step) {
  const std::string_view outcome =
      step.outcome == SearchStep::Outcome::not_found ? "not found" : word_for(step.outcome);
  return fmt::format("{}: {}{}{}", step.path, outcome, step.why.empty() ? "" : ": ", step.why);
}

}  // namespace symres
