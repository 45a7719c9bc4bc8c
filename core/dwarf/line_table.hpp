#pragma once

#include "core/dwarf/placement.hpp"
#include "core/model/unit_contents.hpp"

namespace symres::dwarf {

// Describes a row as it stands in a line program.
struct StoredRow {
  LinkAddress address;
  uint32_t line = 0;
  uint64_t opcode = 0;  // The offset in .debug_line of the opcode that adds the row
};

struct LineObservers {
  std::function<void(std::string_view)> path;  // It gets each folder and file name as it stands in the file
  std::function<void(const StoredRow&)> row;
};

// Adds the unit's files and lines. If the table is damaged, the sequences before the damage are kept.
Result<void> read_lines(const Unit& unit, const Placement& placement, UnitContents& contents,
                        const LineObservers& observers = {});

}  // namespace symres::dwarf
