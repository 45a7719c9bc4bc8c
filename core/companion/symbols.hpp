#pragma once

#include "core/companion/dwarf_prologues.hpp"
#include "core/companion/elf_writer.hpp"
#include "core/companion/options.hpp"
#include "core/resolve/module.hpp"

namespace symres::companion {

// Adds the module's sections with their bytes.
void add_sections(const Image& image, const std::vector<SymbolTable::Entry>& entries, ElfWriter& elf);

// Adds a symbol for each entry of the module's table with variables.
void add_symbols(Module& module, const std::vector<SymbolTable::Entry>& entries,
                 const PatchablePrologues& prologues, DwarfReader reader, ElfWriter& elf);

}  // namespace symres::companion
