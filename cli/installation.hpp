#pragma once

#include "core/base/result.hpp"

namespace symres::cli {

// The debugger command that loads this installation's adapter.
Result<std::string> adapter_load_command(bool gdb);

}  // namespace symres::cli
