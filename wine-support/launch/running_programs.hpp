#pragma once

#include <string>
#include <vector>

#include "core/base/result.hpp"

// These functions find Wine's processes by the name of their Windows program, in any letter case, with or
// without .exe.
namespace symres::wine {

// Returns the id of the one process that runs the program. If `program` is a number, that is the id.
Result<uint64_t> find_process(std::string_view program);

// Waits until a process runs the program, and returns its id. A program that starts during the wait is found
// before its own code runs. `keep_waiting` is called between polls.
Result<uint64_t> wait_for_process(std::string_view program, const std::function<bool()>& keep_waiting);

// Stops the process until `debugger` has attached to it or has ended.
void hold_for_debugger(uint64_t pid, uint64_t debugger);

}  // namespace symres::wine
