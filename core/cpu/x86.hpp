#pragma once

#include "core/cpu/cpu.hpp"

// These are the facts about x86 and x86-64 that the formats and records of those CPUs need.
namespace symres {

// These are Linux's code segment selectors. A 64-bit process can run code of either CPU.
inline constexpr uint16_t kX86CodeSegment = 0x23;
inline constexpr uint16_t kX64CodeSegment = 0x33;

// Returns the register that x86 instructions encode as `number`.
Register x86_register(unsigned number);
std::vector<Register> x86_registers(std::span<const uint8_t> numbers);

}  // namespace symres
