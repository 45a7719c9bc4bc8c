#pragma once

#include <lldb/API/SBDebugger.h>

#include <string>

namespace symres::plugin {

// Opens a core whose end is a hole of the size of a minidump, and maps the minidump over that hole in LLDB's
// view of the file. LLDB reads a core's memory only from the core itself, so this spares a copy of the dump.
// Both are descriptors of this process. Returns the reason of a failure, which leaves no target, or else
// nothing.
std::string open_joined_core(lldb::SBDebugger debugger, int core, int dump);

}  // namespace symres::plugin
