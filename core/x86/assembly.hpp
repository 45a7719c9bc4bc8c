#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace symres::x86 {

// Describes an operand of the form segment:displacement(base,index,scale). Absent registers are empty.
struct MemoryOperand {
  std::string segment;
  std::string base;
  std::string index;
  uint64_t scale = 1;
  std::optional<uint64_t> displacement = 0;  // Nothing if it is written as a symbol
};

// Holds one instruction in AT&T syntax, reduced to what all disassemblers print alike.
struct Assembly {
  std::string mnemonic;                // Without prefixes such as `lock`
  std::vector<std::string> registers;  // The operands that are plain registers, in order
  std::vector<MemoryOperand> memory;
  std::optional<uint64_t> immediate;
};

// Parses text such as `movl 0x8(%rcx),%eax`. Returns nothing for any other syntax, and for a cut-off line.
std::optional<Assembly> parse_assembly(std::string_view text);

// Compares two disassemblers' output for one instruction. Returns nothing if they cannot be compared: older
// disassemblers misread all but the common integer instructions.
std::optional<bool> is_same_instruction(const Assembly& left, const Assembly& right);

}  // namespace symres::x86
