#pragma once

#include "core/cpu/cpu.hpp"

namespace symres::pdb {

// Describes a register, or a part of one, that CodeView names.
struct RegisterPart {
  uint8_t number = 0;  // DWARF's, of the whole register
  uint8_t width = 0;   // In bytes
  bool is_second_byte = false;
  bool is_vector = false;
};

// Returns nothing for a register that a debugger could not read a variable from, such as one of the x87's.
std::optional<RegisterPart> register_part(uint16_t codeview_id, const Cpu& cpu);

}  // namespace symres::pdb
