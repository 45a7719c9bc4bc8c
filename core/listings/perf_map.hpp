#pragma once

#include "core/model/listed_symbol.hpp"

// The map in which a process names its generated code for perf. Each line is START SIZE NAME, in hexadecimal.
namespace symres::perf_map {

// Where perf looks for it.
std::string path_for(uint64_t pid);

// Nothing for a line that is no entry. The name points into `line`.
std::optional<ListedSymbol> parse_line(std::string_view line);
// In the order of the file. A last line without its end may be half written, and is left out.
std::vector<ListedSymbol> parse(std::string_view text);

std::string line_for(RuntimeRange range, std::string_view name);

}  // namespace symres::perf_map
