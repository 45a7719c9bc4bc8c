#pragma once

#include "core/dwarf/function_names.hpp"

namespace symres::dwarf {

// Turns the addresses in DWARF into offsets in the module.
struct Placement {
  const Layout* layout = nullptr;
  LinkAddress base;
  bool has_thumb_bit = false;

  // Nothing unless it starts in code: a linker leaves the DWARF of what it discarded at zero.
  [[nodiscard]] std::optional<OffsetRange> code_range(uint64_t low, uint64_t high) const;
};

std::vector<OffsetRange> code_ranges(llvm::DWARFDie entry, const Placement& placement, DwarfFile& file);

// Reads one unit's line table and its tree of functions.
class UnitReader {
 public:
  UnitReader(DwarfFile& file, DwarfFile* alternate, const Placement& placement)
      : file_(file), placement_(placement), names_(file, alternate, contents_.strings) {}

  // `note_path` gets each folder and file name as it stands in the file.
  void read_lines(llvm::DWARFUnit& unit, const std::function<void(std::string_view)>& note_path = {});
  void read_scopes(llvm::DWARFUnit& unit);
  UnitContents take() { return std::move(contents_); }

 private:
  void read_files(const llvm::DWARFDebugLine::Prologue& header, std::string_view build_folder);
  uint32_t add_scope(llvm::DWARFDie entry, uint32_t parent);

  DwarfFile& file_;
  const Placement& placement_;
  UnitContents contents_;
  FunctionNames names_;
};

}  // namespace symres::dwarf
