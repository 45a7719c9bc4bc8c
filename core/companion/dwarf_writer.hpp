#pragma once

#include <functional>
#include <set>

#include "core/companion/elf_writer.hpp"
#include "core/companion/entry_writer.hpp"
#include "core/model/unit_contents.hpp"

namespace symres::companion {

// Writes units of any debug format as DWARF: functions, inlined calls and lines.
class DwarfWriter {
 public:
  // The units follow any DWARF that `elf` has already.
  DwarfWriter(bool wide, LinkAddress base, ElfWriter& elf);

  // `holds` says which offsets are this unit's: several units can claim code that the linker folded.
  void add_unit(const SettledUnit& unit, const std::function<bool(ModuleOffset)>& holds);
  void finish();

  [[nodiscard]] const std::set<std::string>& source_files() const { return source_files_; }

 private:
  class Unit;

  unsigned address_size_;
  LinkAddress base_;
  ElfWriter& elf_;
  EntryWriter entries_;
  ByteWriter lines_;
  ByteWriter ranges_;
  ByteWriter address_index_;
  std::set<std::string> source_files_;
};

}  // namespace symres::companion
