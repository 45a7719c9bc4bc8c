#pragma once

#include "core/companion/elf_writer.hpp"
#include "core/resolve/module.hpp"

namespace symres::companion {

// Adds the module's sections with their bytes, and a symbol for every range that its table proves.
void add_sections_and_symbols(Module& module, ElfWriter& elf);

}  // namespace symres::companion
