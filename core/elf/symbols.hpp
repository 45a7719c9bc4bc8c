#pragma once

#include "core/elf/dynamic.hpp"

namespace symres::elf {

void claim_static_symbols(const ElfImage& image, SymbolClaims& claims);
void claim_dynamic_symbols(const ElfImage& image, const DynamicTables& tables, SymbolClaims& claims);

// Returns the value of the first defined symbol in .symtab whose name `wanted` accepts, or nothing.
std::optional<uint64_t> value_of_symbol(const ElfImage& image, bool (*wanted)(std::string_view));

}  // namespace symres::elf
