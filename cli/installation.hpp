#pragma once

#include <optional>

#include "core/base/result.hpp"

namespace symres::cli {

// The debugger command that loads this installation's adapter.
Result<std::string> adapter_load_command(bool gdb);
// The one that $SYMRES_GDB or $SYMRES_LLDB names, else the newest on PATH.
std::optional<std::string> find_debugger(bool gdb);

}  // namespace symres::cli
