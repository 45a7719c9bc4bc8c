#pragma once

#include <deque>

#include "core/model/image.hpp"

namespace symres::dwarf {

// What the records of several functions share: a CIE.
struct CommonFrame {
  uint64_t code_alignment = 1;
  int64_t data_alignment = 1;
  uint64_t return_address_column = 0;
  uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  bool signal_frame = false;
  Bytes instructions;
};

// The call frame information of one stretch of code, not yet interpreted: an FDE.
struct FrameRecord {
  OffsetRange range;
  const CommonFrame* common = nullptr;
  Bytes instructions;
};

// Its bytes belong to the images that it was read from.
struct FrameTable {
  std::deque<CommonFrame> commons;
  std::vector<FrameRecord> records;
};

// Each adds the records that can be read, in the order of the file.
void read_eh_frame(const Image& image, FrameTable& table);
// `base` is the link address of the module's base in `file`, which may be a separate debug file.
void read_debug_frame(const Image& file, LinkAddress base, FrameTable& table);

// Function bounds from the records of .eh_frame, in an ELF or a MinGW x86 PE.
void claim_eh_frame_bounds(const Image& image, SymbolClaims& claims);

}  // namespace symres::dwarf
