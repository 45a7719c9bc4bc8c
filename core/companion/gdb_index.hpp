#pragma once

#include <span>

#include "core/base/byte_writer.hpp"
#include "core/dwarf/scan.hpp"

namespace symres::companion {

// Builds version 8 of the .gdb_index that GDB's manual describes. Without it, GDB reads all of a module's
// DWARF as it loads.
class GdbIndex {
 public:
  using NameKind = dwarf::DwarfScan::NameKind;

  // Adds a unit. It gets the names that are added until the next.
  void add_unit(uint64_t offset, std::span<const OffsetRange> code, LinkAddress base);
  void end_unit(uint64_t size) { units_.u64(size); }
  // Adds a qualified name, which must be spelt as GDB spells it.
  void add_name(std::string_view name, NameKind kind, bool is_external);

  std::string take();

 private:
  struct Use {
    uint32_t name;  // In `names_`
    uint32_t hash;
    uint32_t unit_and_attributes;
  };

  ByteWriter units_;
  ByteWriter addresses_;
  ByteWriter names_;
  std::vector<Use> uses_;
  uint32_t unit_count_ = 0;
};

}  // namespace symres::companion
