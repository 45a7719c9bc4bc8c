#pragma once

#include <deque>

#include "core/model/image.hpp"

namespace symres::dwarf {

// Holds a common information entry (CIE): what the FDEs of several functions share.
struct Cie {
  uint64_t code_alignment = 1;
  int64_t data_alignment = 1;
  uint64_t return_address_column = 0;
  uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  bool signal_frame = false;
  Bytes instructions;
};

// Holds a frame description entry (FDE): the call frame information of one stretch of code, not yet
// interpreted.
struct Fde {
  OffsetRange range;
  const Cie* cie = nullptr;
  Bytes instructions;
};

// Holds a module's CIEs and FDEs. Their bytes belong to the images that they were read from.
struct FrameTable {
  std::deque<Cie> cies;
  std::vector<Fde> records;
};

// Adds the readable records of .eh_frame to `table`, in the order of the file.
void read_eh_frame(const Image& image, FrameTable& table);
// Adds the readable records of .debug_frame to `table`, in the order of the file. `base` is the link address
// of the module's base in `file`, which may be a separate debug file.
void read_debug_frame(const Image& file, LinkAddress base, FrameTable& table);

// Adds function bounds from the FDEs of .eh_frame, in an ELF or a MinGW x86 PE.
void claim_eh_frame_bounds(const Image& image, SymbolClaims& claims);

}  // namespace symres::dwarf
