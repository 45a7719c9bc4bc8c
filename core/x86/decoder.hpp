#pragma once

#include <optional>
#include <string>

#include "core/model/image.hpp"

namespace symres::x86 {

enum class Flow : uint8_t { next, call, jump, conditional_jump, ret, trap };

struct Instruction {
  uint64_t size = 0;
  Flow flow = Flow::next;
  std::optional<uint64_t> target;  // Set for a direct call or jump
  bool padding = false;            // Does nothing, so compilers use it to align code
};

// Decodes the instruction that starts `code` and lies at `address`, or returns nothing if it is invalid.
// `machine` is x86 or x86-64, here and below.
std::optional<Instruction> decode(Bytes code, uint64_t address, Machine machine);

// Holds an instruction as text, with what it may do to memory.
struct Disassembly {
  std::string text;  // In AT&T syntax
  bool may_read = true;
  bool may_write = true;
};

// Disassembles the instruction that starts `code`. This is several times slower than decode().
std::optional<Disassembly> disassemble(Bytes code, Machine machine);

}  // namespace symres::x86
