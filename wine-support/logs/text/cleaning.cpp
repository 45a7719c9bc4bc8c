#include "wine-support/logs/text/cleaning.hpp"

#include <algorithm>
#include <array>

namespace symres::wine {

bool needs_cleaning(std::string_view text) {
  // One memchr per byte is many times quicker than one loop over the text.
  constexpr std::string_view kFirstBytes("\0\x1b\r&\xef\xe2\xc2", 7);
  return std::ranges::any_of(kFirstBytes, [&](char c) { return text.find(c) != std::string_view::npos; });
}

void clean_line(std::string_view line, std::string& cleaned) {
  cleaned.clear();
  while (!line.empty()) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kReplacements = {
        {{"\xef\xbb\xbf", ""},
         {"\xe2\x80\x8b", ""},
         {"\xc2\xa0", " "},
         {"&nbsp;", " "},
         {"&gt;", ">"},
         {"&lt;", "<"},
         {"&quot;", "\""},
         {"&amp;", "&"},
         {{"\0", 1}, ""}}};
    const auto* const known =
        std::ranges::find_if(kReplacements, [&](const auto& entry) { return line.starts_with(entry.first); });
    size_t length = 1;
    if (line.starts_with("\x1b[")) {
      length = std::min(line.find_first_not_of("0123456789;?", 2), line.size() - 1) + 1;
    } else if (known != kReplacements.end()) {
      length = known->first.size();
      cleaned += known->second;
    } else {
      cleaned += line.front();
    }
    line.remove_prefix(length);
  }
}

}  // namespace symres::wine
