#pragma once

#include <memory>

#include "core/model/debug_info.hpp"

namespace symres::breakpad {

// Opens the records of a .sym file as debug information. `file` must outlive the result.
std::unique_ptr<DebugInfo> read_sym_info(Bytes file, const Warn& warn);

}  // namespace symres::breakpad
