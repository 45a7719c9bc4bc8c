#pragma once

#include <map>

#include "core/model/listed_symbol.hpp"

namespace symres::kallsyms {

inline constexpr std::string_view kKernel = "kernel";

// What bounds the last function of a module.
struct Extents {
  std::map<std::string_view, RuntimeRange> modules;  // From /proc/modules
  std::vector<RuntimeRange> segments;                // From /proc/kcore
};

// Its views point into the text.
struct Listing {
  std::vector<ListedSymbol> functions;  // In address order; of one address, the best name first
  std::map<std::string_view, RuntimeAddress> landmarks;  // _text, _stext, _etext and the like
  bool is_zeroed = false;                                // By kptr_restrict
};

// Lines that are no symbol are passed over.
Listing parse(std::string_view text, const Extents& extents);
std::map<std::string_view, RuntimeRange> parse_modules(std::string_view text);

}  // namespace symres::kallsyms
