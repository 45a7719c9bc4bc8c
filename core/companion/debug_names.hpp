#pragma once

#include "core/companion/die_writer.hpp"

namespace symres::companion {

// Builds DWARF 5's index of names, with which LLDB finds a DIE without reading all units.
class DebugNames {
 public:
  explicit DebugNames(DieWriter& strings) : strings_(strings) {}

  // Adds a unit. It gets the names that are added until the next.
  void add_unit(uint64_t offset) { units_.push_back(static_cast<uint32_t>(offset)); }
  // Adds a DIE under its unqualified name or its linkage name.
  void add_name(std::string_view name, dw::Tag tag, uint32_t offset_in_unit);

  std::string take();

 private:
  struct Entry {
    uint32_t hash;
    uint32_t name;  // In .debug_str
    uint32_t unit;
    uint32_t offset;
    dw::Tag tag;
  };

  DieWriter& strings_;
  std::vector<uint32_t> units_;
  std::vector<Entry> entries_;
};

}  // namespace symres::companion
