#pragma once

#include "core/elf/dynamic.hpp"

namespace symres::elf {

void claim_static_symbols(const ElfImage& image, SymbolClaims& claims);
void claim_dynamic_symbols(const ElfImage& image, const DynamicTables& tables, SymbolClaims& claims);

// The value of the first symbol in .symtab whose name is wanted.
std::optional<uint64_t> value_of_symbol(const ElfImage& image, bool (*wanted)(std::string_view));

}  // namespace symres::elf
