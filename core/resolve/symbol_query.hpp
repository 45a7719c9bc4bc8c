#pragma once

#include "core/resolve/address_space.hpp"

namespace symres {

// Holds a search for symbols, as `[module!]pattern` writes it.
struct SymbolQuery {
  std::vector<const PlacedModule*> modules;  // In address order
  std::string pattern;
};

// Parses `[module!]pattern`, where the module can be a glob too. It fails if no module fits.
Result<SymbolQuery> parse_symbol_query(const std::string& text, const AddressSpace& space);

}  // namespace symres
