#pragma once

#include "core/companion/elf_writer.hpp"
#include "core/dwarf/scan.hpp"

namespace symres::companion {

// Copies the DWARF of `file`, which `scan` has validated, into `elf`. The copy has slashes in its paths and
// no control characters in its names, and the range lists in `scan.after_first_parts` are cut short. If more
// units will follow, it gets no index of names.
void copy_dwarf(const Image& file, const dwarf::DwarfScan& scan, LinkAddress base, bool has_more_units,
                ElfWriter& elf);

}  // namespace symres::companion
