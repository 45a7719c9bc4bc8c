#pragma once

#include "core/companion/dwarf_prologues.hpp"
#include "core/companion/elf_writer.hpp"
#include "core/companion/options.hpp"
#include "core/dwarf/scan.hpp"
#include "core/resolve/module.hpp"

namespace symres::companion {

// Describes DWARF that is to be copied.
struct DwarfOriginal {
  const Image& file;  // It holds the DWARF
  Module& module;     // It holds the code
  dwarf::DwarfScan scan;
  bool has_more_units = false;  // Other units will follow, so it gets no index of names
};

// Copies validated DWARF into `elf`. The copy has slashes in its paths and no control characters in its
// names, the range lists in `scan.after_first_parts` are cut short, and correct_unit() has edited each unit.
// Returns the functions' patchable prologues. After a failure, nothing has been added.
Result<PatchablePrologues> copy_dwarf(DwarfOriginal& original, const CompanionOptions& options,
                                      ElfWriter& elf);

}  // namespace symres::companion
