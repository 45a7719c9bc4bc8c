#pragma once

#include "core/dwarf/placement.hpp"
#include "core/model/unit_contents.hpp"

namespace symres::dwarf {

// Adds the unit's files and lines. If the table is damaged, the sequences before the damage are kept.
// `note_path` gets each folder and file name as it stands in the file.
Result<void> read_lines(const Unit& unit, const Placement& placement, UnitContents& contents,
                        const std::function<void(std::string_view)>& note_path = {});

}  // namespace symres::dwarf
