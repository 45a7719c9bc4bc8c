#pragma once

#include "core/companion/elf_writer.hpp"
#include "core/dwarf/survey.hpp"

namespace symres::companion {

// Adds the DWARF of `file`, which `survey` has found sound, with slashes in its paths and the survey's lists
// of parts cut short.
void copy_dwarf(const Image& file, const dwarf::Survey& survey, LinkAddress base, ElfWriter& elf);

}  // namespace symres::companion
