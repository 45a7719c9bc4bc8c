#pragma once

#include "core/dwarf/frame_table.hpp"
#include "core/unwind/rules.hpp"

namespace symres::unwind {

// Runs a record's instructions. The rules' range ends early at one that is damaged or unknown.
FunctionRules interpret(const dwarf::FrameRecord& record, bool wide);

}  // namespace symres::unwind
