#pragma once

#include <string>
#include <string_view>

namespace symres::wine {

// Whether clean_line() could change any line of the text.
bool needs_cleaning(std::string_view text);
// Copies a line into `cleaned` without colour codes and NULs, and undoes what web pages do to text.
void clean_line(std::string_view line, std::string& cleaned);

}  // namespace symres::wine
