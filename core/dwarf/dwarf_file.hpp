#pragma once

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include "core/model/image.hpp"

namespace symres::dwarf {

// LLVM's DWARF reader over an Image's sections, with the checks that it needs before use.
class DwarfFile {
 public:
  DwarfFile(const Image& image, Warn warn);

  llvm::DWARFContext& context() { return context_; }
  [[nodiscard]] const Image& image() const { return image_; }

  // LLVM crashes on a unit whose first entry cannot be read, so ask this first.
  bool is_readable(llvm::DWARFUnit& unit, bool all_entries);
  llvm::DWARFUnit* split_unit(uint64_t id);
  // `offset` counts from the start of .debug_info.
  llvm::DWARFDie entry_at(uint64_t offset);

  // Warns of the first fault only: those after it are mostly its echoes.
  void report(llvm::Error error);

 private:
  const Image& image_;
  Warn warn_;
  bool warned_ = false;
  llvm::DWARFContext context_;
};

}  // namespace symres::dwarf
