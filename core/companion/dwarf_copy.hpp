#pragma once

#include "core/companion/elf_writer.hpp"
#include "core/dwarf/survey.hpp"

namespace symres::companion {

// Adds the DWARF of `file`, which `survey` has found sound, with slashes in its paths, no control characters
// in its names, and the survey's lists of parts cut short. If more units will follow, it writes no index of
// names.
void copy_dwarf(const Image& file, const dwarf::Survey& survey, LinkAddress base, bool has_more_units,
                ElfWriter& elf);

}  // namespace symres::companion
