#pragma once

#include <lldb/API/SBDebugger.h>
#include <lldb/API/SBFrame.h>

#include <optional>
#include <string>

namespace symres::plugin {

// LLDB reads the result of an expression in one piece, and shows zeros for whatever part of it a core lacks.
// Returns the error to give in place of such a result. `command` is an `expression` or a `dwim-print`.
std::optional<std::string> why_result_is_partial(const std::string& command, lldb::SBFrame frame);

// Runs the `memory read` command that has these words, and prints what it says. If the core has only the
// start of the range, LLDB would go on with zeros, so this prints nothing and returns an error.
std::optional<std::string> read_whole_memory(lldb::SBDebugger debugger, const char** words);

}  // namespace symres::plugin
