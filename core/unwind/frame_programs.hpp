#pragma once

#include "core/model/frame_data.hpp"
#include "core/unwind/rules.hpp"

namespace symres::unwind {

// The rules that a PDB's program stands for, such as "$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + =".
// Nothing if it is damaged or does not give the caller's eip and esp.
std::optional<FrameRules> translate(const FrameData& frame);

}  // namespace symres::unwind
