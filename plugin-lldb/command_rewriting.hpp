#pragma once

#include <lldb/API/SBTarget.h>

#include <lldb/API/SBDebugger.h>
#include "core/protocol/messages.hpp"

// A plugin cannot change the arguments of LLDB's commands. It can only run another command instead.
namespace symres::plugin {

// Makes sure that a launch passes the Windows program that `symres lldb` was given before the user's
// arguments. `words` are those of `process launch`. Returns the command to run instead, if one is needed.
std::optional<std::string> put_program_first(lldb::SBTarget& target, const char** words);

// Whether the selected frame is Windows code, while its thread is in Unix code. Windows code must not be
// called then: its first system call would overwrite the record of the one in progress.
bool is_above_unix_code(lldb::SBTarget& target, const protocol::DebuggerState& state);

// Returns what an `expression` or `dwim-print` command is to evaluate.
std::string expression_in(const std::string& command);

// Returns an `expression` or `dwim-print` command that calls no function, or nothing if the command already
// says whether it may. Under WoW64 `wow64_frame` is the selected frame, and otherwise it is invalid.
std::optional<std::string> without_running_code(const std::string& command, const lldb::SBFrame& wow64_frame);

// Returns a `disassemble` command for 32-bit code, if the selected frame is such code under WoW64.
std::optional<std::string> disassemble_as_x86(lldb::SBTarget& target, const protocol::DebuggerState& state,
                                              const char** words);

// Returns the text as one word of a command.
std::string quoted_word(const std::string& word);

// Runs a command in place of the user's, and prints what it says.
void run_instead(lldb::SBDebugger debugger, const std::string& command);

}  // namespace symres::plugin
