#pragma once

#include <optional>
#include <vector>

#include "core/base/bytes.hpp"

// The few instruction sequences by which stacks are built and taken down.
namespace symres::x86 {

inline constexpr uint64_t kLongestCall = 7;  // Less any prefix

// The ways to read some bytes as ending in a call. Both may hold.
struct CallEnding {
  std::optional<uint64_t> direct_target;
  bool indirect = false;
};

// `end` is the address just past `code`.
CallEnding call_ending(Bytes code, uint64_t end, bool wide);

// The rest of an epilogue, once the frame's fixed part is gone.
struct EpilogueTail {
  std::vector<uint8_t> popped;  // Registers, as instructions encode them
  // Set if it ends in a direct jump, which leaves the function only if the target expects no frame.
  std::optional<uint64_t> jump_target;
};

std::optional<EpilogueTail> epilogue_tail(Bytes code, uint64_t address, bool wide);

// Whether any bytes of `code`, which starts at `address`, read as a direct jump to `target`.
bool may_jump_to(Bytes code, uint64_t address, uint64_t target);

}  // namespace symres::x86
