#pragma once

#include <cstdint>

namespace symres::wine {

// Holds the Windows ids of a thread and its process. An id that the log does not give is zero.
struct ThreadId {
  uint32_t process = 0;
  uint32_t thread = 0;

  [[nodiscard]] uint64_t key() const { return (uint64_t{process} << 32) | thread; }
};

}  // namespace symres::wine
