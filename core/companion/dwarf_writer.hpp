#pragma once

#include <functional>
#include <set>

#include "core/companion/die_writer.hpp"
#include "core/companion/elf_writer.hpp"
#include "core/model/unit_contents.hpp"

namespace symres::companion {

// Writes units of any debug format as DWARF: functions, inlined calls and lines.
class DwarfWriter {
 public:
  // Creates a writer whose units follow any DWARF that `elf` has already.
  DwarfWriter(const Cpu& cpu, LinkAddress base, ElfWriter& elf);

  // Writes one unit. `holds` says which offsets belong to it, since several units can claim code that the
  // linker folded.
  void add_unit(const FlattenedUnit& unit, const std::function<bool(ModuleOffset)>& holds);
  void finish();

  [[nodiscard]] const std::set<std::string>& source_files() const { return source_files_; }

 private:
  class Unit;

  unsigned address_size_;
  LinkAddress base_;
  ElfWriter& elf_;
  DieWriter entries_;
  ByteWriter lines_;
  ByteWriter ranges_;
  ByteWriter address_index_;
  std::set<std::string> source_files_;
};

}  // namespace symres::companion
