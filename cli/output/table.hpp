#pragma once

#include <string>
#include <vector>

namespace symres::cli {

// Returns the rows with their columns aligned. The cells must be printable, and have no colour codes.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace symres::cli
