#pragma once

#include "core/x86/decoder.hpp"

// This header says what an instruction does to registers and memory. Registers have DWARF's numbers, and a
// part of a register has the number of the whole.
namespace symres::x86 {

inline constexpr uint8_t kNoRegister = 0xff;

enum class Operation : uint8_t {
  other,
  move,               // target = source
  move_immediate,     // target = immediate
  load,               // target = memory
  store,              // memory = source, or something else if there is no source
  modify,             // Reads and writes memory
  load_address,       // target = the address of memory
  add_immediate,      // target += immediate
  and_immediate,      // target &= immediate
  subtract_register,  // target -= source
  push,               // Of source, or of something else if there is no source
  pop,
  leave,
};

struct AddressOperand {
  uint8_t base = kNoRegister;
  bool is_indexed = false;
  int32_t displacement = 0;
};

struct Effects {
  Instruction instruction;
  Operation operation = Operation::other;
  uint8_t target = kNoRegister;
  uint8_t source = kNoRegister;
  uint8_t width = 0;      // In bytes, of the source if there is one, and otherwise of the target
  int32_t immediate = 0;  // For a return, the bytes of arguments that it pops
  AddressOperand memory;
  uint64_t written = 0;  // A bit for each register. It leaves out what a called function writes.
  uint64_t read = 0;     // It leaves out a register that is only cleared, as by `xor eax, eax`.

  [[nodiscard]] bool writes(uint8_t number) const { return number < 64 && ((written >> number) & 1) != 0; }
};

// Decodes the instruction that starts `code` and lies at `address`, or returns nothing if it is invalid.
std::optional<Effects> decode_effects(Bytes code, uint64_t address, Machine machine);

}  // namespace symres::x86
