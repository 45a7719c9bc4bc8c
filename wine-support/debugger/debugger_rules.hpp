#pragma once

#include "core/resolve/module.hpp"
#include "core/unwind/rules.hpp"

// As much of Wine's transitions as call frame information can tell a debugger.
namespace symres::wine {

// For ntdll.dll and wow64cpu.dll: an exception leads to the code that it interrupted, and where the way on
// needs the engine, the stack ends rather than running into garbage.
std::vector<unwind::FunctionRules> rules_for_entry_points(Module& module);

// The functions of ntdll.so through which Windows code enters.
std::vector<unwind::FunctionRules> dispatchers_of(const Image& ntdll);

// The same for LLDB, put right where their own rules skip the Windows frames or cannot be followed.
std::vector<unwind::FunctionRules> corrected_dispatchers(const Image& ntdll);

}  // namespace symres::wine
