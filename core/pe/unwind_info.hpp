#pragma once

#include "core/model/image.hpp"

// The exception tables of x64: .pdata, and the records that it points at.
namespace symres::pe {

struct RuntimeFunction {
  OffsetRange range;
  ModuleOffset info;
};

// The values are those of the format.
enum class UnwindOperation : uint8_t {
  push = 0,
  allocate_large = 1,
  allocate_small = 2,
  set_frame = 3,
  save = 4,
  save_far = 5,
  save_vector = 8,
  save_vector_far = 9,
  machine_frame = 10,
};

// One instruction of a prologue.
struct UnwindCode {
  uint8_t done_at = 0;  // The offset of the instruction after it
  UnwindOperation operation = UnwindOperation::push;
  uint8_t number =
      0;  // Of a register, as instructions encode it; for a machine frame, 1 if it has an error code
  uint32_t bytes = 0;  // A size, or an offset from the frame's base
};

struct UnwindInfo {
  uint8_t prologue_size = 0;
  uint8_t frame_register = 0;  // Zero if there is none
  uint32_t frame_offset = 0;
  std::vector<UnwindCode> codes;  // The last instruction first
};

class FunctionTable {
 public:
  // Empty unless the image is an x64 PE.
  explicit FunctionTable(const Image& image);

  [[nodiscard]] size_t size() const;
  // False if the file lacks part of the table, as a debug-only or truncated one does.
  [[nodiscard]] bool is_whole() const { return whole_; }
  [[nodiscard]] RuntimeFunction at(size_t index) const;
  // The index of the first entry that starts at `offset` or later.
  [[nodiscard]] size_t first_from(ModuleOffset offset) const;
  [[nodiscard]] std::optional<RuntimeFunction> find(ModuleOffset offset) const;

  // The entry and those that it continues, up to the one for the function's start.
  [[nodiscard]] std::vector<RuntimeFunction> chain_of(RuntimeFunction entry) const;
  // Where the function is entered that this is a part of.
  [[nodiscard]] ModuleOffset entry_of(RuntimeFunction part) const;
  // Nothing if the record is damaged.
  [[nodiscard]] std::optional<UnwindInfo> decode(RuntimeFunction entry) const;

 private:
  [[nodiscard]] std::optional<RuntimeFunction> parent_of(RuntimeFunction entry) const;

  const Image& image_;
  Bytes entries_;
  bool whole_ = false;
};

}  // namespace symres::pe
