#pragma once

#include "core/companion/elf_writer.hpp"
#include "core/companion/options.hpp"
#include "core/resolve/module.hpp"

namespace symres::companion {

// Adds the module's sections with their bytes, and a symbol for every range that its table proves.
void add_sections_and_symbols(Module& module, DwarfReader reader, ElfWriter& elf);

}  // namespace symres::companion
