#pragma once

#include "core/dwarf/frame_table.hpp"
#include "core/unwind/rules.hpp"

namespace symres::unwind {

// Runs an FDE's instructions and returns the rules. Their range ends early at an instruction that is damaged
// or unknown.
FunctionRules interpret(const dwarf::Fde& record, const Cpu& cpu);

}  // namespace symres::unwind
