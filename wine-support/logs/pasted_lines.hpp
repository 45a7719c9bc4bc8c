#pragma once

#include <string_view>
#include <vector>

namespace symres::wine {

// Splits text whose line breaks a paste has turned into spaces. The result is empty for an ordinary line.
std::vector<std::string_view> split_joined_lines(std::string_view text);

}  // namespace symres::wine
