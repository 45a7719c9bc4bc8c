#pragma once

#include "core/model/declarations.hpp"

// Debug information claims where a variable is. Some claims hold only in part, and locate() keeps what the
// code bears out.
namespace symres::locations {

// These stand in LocationClaim::base for points in the frame that no register need point at.
inline constexpr uint8_t kReturnAddressSlot = 0xf0;
inline constexpr uint8_t kRealignedStackPointer = 0xf1;

struct LocationClaim {
  enum class Kind : uint8_t {
    in_register,
    in_second_byte,
    in_memory,  // At what `base` holds at the time, plus `offset`
    in_frame,   // At what `base` holds in the function's body, plus `offset`
  };
  OffsetRange range;
  Kind kind = Kind::in_register;
  uint8_t base = 0;
  int32_t offset = 0;
  uint32_t piece_offset = 0;
  uint32_t piece_size = 0;  // Zero for the whole variable
  // On some of the paths that lead here, the register holds something else.
  bool is_doubtful = false;
  // It names only the slot that an optimiser set aside for the variable. The value may never be stored there,
  // may move on, and may share the slot.
  bool is_home = false;
};

struct VariableClaims {
  TypeId type = kVoid;
  uint32_t size = 0;
  uint32_t inline_depth = 0;
  bool is_parameter = false;
  bool is_aggregate = false;
  // It is a structure that the caller passes by pointer, and the claims are about that pointer.
  bool is_passed_by_pointer = false;
  std::vector<LocationClaim> claims;
};

struct FunctionClaims {
  std::vector<OffsetRange> parts;
  ModuleOffset entry;
  bool is_optimised = false;
  bool has_frame_pointer = false;
  ModuleOffset body_start;  // The end of the prologue if the debug information has it, else the entry
  std::vector<ModuleOffset> line_starts;  // In order; the first few are enough
  std::vector<VariableClaims> variables;
};

}  // namespace symres::locations
