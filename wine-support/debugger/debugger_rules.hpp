#pragma once

#include "core/resolve/module.hpp"
#include "core/unwind/rules.hpp"

// These functions describe Wine's transitions to a debugger, as far as call frame information can.
namespace symres::wine {

// Returns rules for the entry points of ntdll.dll and wow64cpu.dll. An exception unwinds to the code that it
// interrupted. Where only the engine can find the caller, the stack ends rather than running into garbage.
std::vector<unwind::FunctionRules> rules_for_entry_points(Module& module);

// Returns the functions of ntdll.so through which Windows code enters, with their rules.
std::vector<unwind::FunctionRules> dispatchers_of(const Image& ntdll);

// Returns the same functions for LLDB, with their rules corrected where they skip the Windows frames or
// cannot be followed.
std::vector<unwind::FunctionRules> corrected_dispatchers(const Image& ntdll);

}  // namespace symres::wine
