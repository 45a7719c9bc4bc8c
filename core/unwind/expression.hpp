#pragma once

#include "core/model/process.hpp"

namespace symres::unwind {

// The value of a DWARF expression in call frame information. Nothing if it is damaged, or needs a
// register or memory that is not known.
std::optional<uint64_t> evaluate(std::string_view expression, const Registers& registers, Process& process,
                                 std::optional<uint64_t> cfa);

}  // namespace symres::unwind
