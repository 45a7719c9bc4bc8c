#include "core/locate/search_step.hpp"

#include <fmt/core.h>

#include <array>

#include "core/base/text.hpp"

namespace symres {

std::string_view word_for(SearchStep::Outcome outcome) {
  constexpr std::array kWords = {"not-found", "refused", "used", "skipped"};
  return kWords[static_cast<size_t>(outcome)];
}

std::string describe_servers(std::span<const SearchStep> steps) {
  using enum SearchStep::Outcome;
  for (const SearchStep& step : steps) {
    if (step.path == kAllServers) return "no server was asked: " + step.why;
    if (contains(step.path, "://") && (step.outcome == refused || step.outcome == skipped))
      return "a server's answer was of no use: " + step.why;
  }
  return {};
}

std::string describe(const SearchStep& step) {
  const std::string_view outcome =
      step.outcome == SearchStep::Outcome::not_found ? "not found" : word_for(step.outcome);
  return fmt::format("{}: {}{}{}", step.path, outcome, step.why.empty() ? "" : ": ", step.why);
}

}  // namespace symres
