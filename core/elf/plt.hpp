#pragma once

#include "core/elf/dynamic.hpp"

namespace symres::elf {

// Names each PLT stub `name@plt`, after the relocation of the GOT slot that it jumps through.
void claim_plt_stubs(const ElfImage& image, const DynamicTables& tables, SymbolClaims& claims);

}  // namespace symres::elf
