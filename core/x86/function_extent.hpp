#pragma once

#include "core/model/image.hpp"

namespace symres::x86 {

// Returns how many bytes, from its first, a function's own control flow proves to be part of it. The function
// may be longer. `code` starts at `address` and ends where something else is known to start.
uint64_t proven_length(Bytes code, uint64_t address, Machine machine);

}  // namespace symres::x86
