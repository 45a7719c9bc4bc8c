#pragma once

#include "core/base/bytes.hpp"

namespace symres::x86 {

// How many bytes, from its first, a function's own control flow proves to be part of it. It may be
// longer. `code` starts at `address` and ends where something else is known to start.
uint64_t proven_length(Bytes code, uint64_t address, bool wide);

}  // namespace symres::x86
