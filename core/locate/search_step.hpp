#pragma once

#include <span>
#include <string>
#include <string_view>

namespace symres {

// Serves as the path of the search step that says why no server was asked.
inline constexpr std::string_view kAllServers = "the servers";

// Records one place that was tried, and what came of it.
struct SearchStep {
  enum class Outcome : uint8_t { not_found, refused, used, skipped };

  std::string path;  // Or a URL, without its credentials
  Outcome outcome = Outcome::not_found;
  std::string why;
  bool related = true;  // False for a file of the user's that may be meant for another module
};

std::string_view word_for(SearchStep::Outcome outcome);
// Returns a step as a line such as "PATH: refused: it is for another build".
std::string describe(const SearchStep& step);
// Says why the servers gave no file, as a clause. It is empty if they merely lack the file, or none is named.
std::string describe_servers(std::span<const SearchStep> steps);

}  // namespace symres
