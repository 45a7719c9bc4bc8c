#pragma once

#include "core/companion/elf_writer.hpp"
#include "core/companion/options.hpp"
#include "core/resolve/module.hpp"

namespace symres::companion {

// Adds the module's sections with their bytes, and a symbol for each entry of its table with variables.
void add_sections_and_symbols(Module& module, const std::vector<SymbolTable::Entry>& entries,
                              DwarfReader reader, ElfWriter& elf);

}  // namespace symres::companion
