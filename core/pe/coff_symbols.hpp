#pragma once

#include "core/pe/headers.hpp"

namespace symres::pe {

struct CoffSymbol {
  std::string_view name;
  uint32_t value = 0;
  std::optional<size_t> section;  // Index into Headers::sections
  bool absolute = false;
  bool function = false;
  uint8_t storage_class = 0;
  uint8_t auxiliary_records = 0;
};

std::optional<CoffSymbol> coff_symbol_at(const Headers& headers, uint64_t index);

// Returns the value of __ImageBase or __image_base__, or nothing if the file has neither.
std::optional<uint32_t> image_base_symbol(const Headers& headers);

void claim_coff_symbols(const Headers& headers, const Layout& layout, SymbolClaims& claims);

}  // namespace symres::pe
