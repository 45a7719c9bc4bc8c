#pragma once

#include <map>
#include <mutex>

#include "core/dwarf/nesting.hpp"
#include "core/model/image.hpp"

namespace symres::dwarf {

// Holds a unit that other units refer into, and computes its nesting on first use.
class SharedUnit {
 public:
  explicit SharedUnit(Unit unit) : unit_(std::move(unit)) {}

  [[nodiscard]] const Unit& unit() const { return unit_; }
  const Nesting& nesting();

 private:
  Unit unit_;
  std::once_flag walked_;
  Nesting nesting_;
};

// Gives access to the DWARF of one file. Threads can share it.
class DwarfFile {
 public:
  // Takes only the sections that symbolizing needs, so that no other is ever decompressed.
  DwarfFile(const Image& image, const Image* alternate);

  [[nodiscard]] const Sections& sections() const { return sections_; }

  // Calls `visit` with the header of each unit, in order. Fails at one that cannot be read.
  Result<void> for_each_unit(const std::function<void(const UnitHeader&)>& visit) const;
  // Returns the unit that holds an offset of .debug_info, or null if no readable unit does.
  SharedUnit* unit_holding(uint64_t offset);

 private:
  Sections sections_;
  std::mutex lock_;
  std::optional<std::map<uint64_t, std::optional<SharedUnit>>> units_;
};

// Returns the split unit that a skeleton stands for, from a .dwo or a .dwp, or nothing if the file has none
// of that id.
std::optional<Unit> find_split_unit(const Image& file, const Unit& skeleton);

}  // namespace symres::dwarf
