#pragma once

#include "wine-support/launch/debugger_program.hpp"

namespace symres::wine {

// Describes what was done to a debugger's init files.
struct InitFileChange {
  std::string file_in_use;  // The one that the debugger reads
  std::vector<std::string> changed_files;
};

// Makes the debugger's init file run `command`, in place of any that symres added earlier.
Result<InitFileChange> add_to_init_file(const DebuggerProgram& debugger, const std::string& command);
// Takes what symres added out of every init file of the debugger.
Result<InitFileChange> remove_from_init_files(const DebuggerProgram& debugger);

}  // namespace symres::wine
