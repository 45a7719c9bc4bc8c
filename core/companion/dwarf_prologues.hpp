#pragma once

#include "core/companion/dwarf_editor.hpp"
#include "core/dwarf/scan.hpp"

// Debuggers find the end of a prologue in the line table, and GCC's tables can mislead them.
namespace symres::companion {

// Many of Wine's functions start with instructions that programs can patch. GCC's DWARF leaves those out.
struct PatchablePrologue {
  uint64_t size = 0;
  uint64_t file = 0;  // Where the function is declared, as the unit's line table numbers its files
  uint64_t line = 0;
};
using PatchablePrologues = std::map<LinkAddress, PatchablePrologue>;

// Holds what one unit's DIEs say about its prologues.
struct UnitPrologues {
  PatchablePrologues patchable;
  std::map<LinkAddress, LinkAddress> unoptimised_functions;  // From the start of each of GCC's to its end
};

// Corrects a unit's line table and ranges, so that LLDB stops after each prologue. It must be called before
// the editor moves the unit.
void correct_prologues_for_lldb(const dwarf::Unit& unit, UnitPrologues prologues, const Layout& layout,
                                dwarf::DwarfScan::Unit& scanned, DwarfSections& copies);

}  // namespace symres::companion
