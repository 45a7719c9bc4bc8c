#pragma once

#include <functional>

#include "core/x86/decoder.hpp"

namespace symres::x86 {

// Says what a 32-bit function's code expects of its caller. Debug information does not tell this reliably:
// GCC records no calling convention, and optimisers invent their own.
struct EntryContract {
  // These are set if the function reads the register before it writes it.
  bool reads_eax = false;
  bool reads_ecx = false;
  bool reads_edx = false;
  std::optional<uint32_t> popped;  // The bytes of arguments that it pops; unknown if no return was found
};

// Returns up to `size` bytes at an address, or fewer if they are not known.
using ReadCode = std::function<std::string(uint64_t address, uint64_t size)>;

// Follows a function's branches from its entry, and also its jumps through pointers that `read` knows.
EntryContract examine_entry(uint64_t entry, const ReadCode& read);

}  // namespace symres::x86
