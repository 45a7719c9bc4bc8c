#pragma once

#include <map>

#include "core/model/listed_symbol.hpp"

namespace symres::kallsyms {

inline constexpr std::string_view kKernel = "kernel";

// Holds the address ranges that bound the last function of each kernel module.
struct Extents {
  std::map<std::string_view, RuntimeRange> modules;  // From /proc/modules
  std::vector<RuntimeRange> segments;                // From /proc/kcore
};

// Holds the parsed contents of kallsyms. Its views point into the text.
struct Listing {
  std::vector<ListedSymbol> functions;  // In address order; of one address, the best name first
  std::map<std::string_view, RuntimeAddress> section_markers;  // _text, _stext, _etext and the like
  bool is_zeroed = false;  // Whether kptr_restrict has hidden the addresses
};

// Parses the text of kallsyms, and skips lines that are not symbols.
Listing parse(std::string_view text, const Extents& extents);
std::map<std::string_view, RuntimeRange> parse_modules(std::string_view text);

}  // namespace symres::kallsyms
