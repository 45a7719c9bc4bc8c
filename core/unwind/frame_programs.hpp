#pragma once

#include "core/model/frame_data.hpp"
#include "core/unwind/rules.hpp"

namespace symres::unwind {

// Returns the rules that a PDB's frame program stands for, such as "$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 +
// =". Returns nothing if the program is damaged or does not give the caller's eip and esp.
std::optional<FrameRules> translate(const FrameData& frame);

}  // namespace symres::unwind
