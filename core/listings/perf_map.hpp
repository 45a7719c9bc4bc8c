#pragma once

#include "core/model/listed_symbol.hpp"

// A perf map is the file in which a process names its generated code for perf. Each line is START SIZE NAME,
// with the numbers in hexadecimal.
namespace symres::perf_map {

// Returns the path at which perf looks for a process's map.
std::string path_for(uint64_t pid);

// Parses one line, or returns nothing if it is not an entry. The name points into `line`.
std::optional<ListedSymbol> parse_line(std::string_view line);
// Returns the entries in the order of the file. A last line without its line end may be half written, and is
// left out.
std::vector<ListedSymbol> parse(std::string_view text);

std::string line_for(RuntimeRange range, std::string_view name);

}  // namespace symres::perf_map
