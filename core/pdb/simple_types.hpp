#pragma once

#include "core/model/types.hpp"

namespace symres::pdb {

// These are the indexes of some of the types that CodeView builds in.
inline constexpr uint32_t kNoType = 0x00;
inline constexpr uint32_t kVoidType = 0x03;
inline constexpr uint32_t kIntType = 0x74;

// Returns the built-in type of an index below 0x1000, at its size on Windows.
Type simple_type(uint32_t index, unsigned word_size);

}  // namespace symres::pdb
