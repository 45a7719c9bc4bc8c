#pragma once

#include "core/companion/dwarf_editor.hpp"

// Many of Wine's functions start with instructions that programs can patch, and GCC's DWARF leaves those out.
namespace symres::companion {

struct PatchablePrologue {
  uint64_t size = 0;
  uint64_t file = 0;  // Where the function is declared, as the unit's line table numbers its files
  uint64_t line = 0;
};
using PatchablePrologues = std::map<LinkAddress, PatchablePrologue>;

// Gives a unit a new line table, which is the old one and a row for each prologue. It must be called before
// the editor moves the unit.
void add_prologue_lines(const dwarf::Unit& unit, const PatchablePrologues& prologues, DwarfSections& copies);

}  // namespace symres::companion
