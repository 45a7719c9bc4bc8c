#pragma once

#include "core/dwarf/dwarf_file.hpp"
#include "core/dwarf/placement.hpp"
#include "core/model/unit_contents.hpp"

namespace symres::dwarf {

// Adds the unit's functions and the calls inlined into them. What precedes any damage is kept. `alternate`
// may be null.
Result<void> read_scopes(const Unit& unit, DwarfFile& file, DwarfFile* alternate, const Placement& placement,
                         UnitContents& contents);

}  // namespace symres::dwarf
