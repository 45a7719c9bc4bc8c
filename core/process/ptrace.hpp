#pragma once

#include <chrono>
#include <functional>

#include "core/process/thread.hpp"

namespace symres {

// Returns Yama's ptrace_scope setting, or zero if Yama is off.
uint64_t ptrace_scope();
// Returns the likely reason why ptrace was refused, and what to do about it.
std::string why_ptrace_is_forbidden();

// Returns the id of the process that traces a thread, or zero if none does.
uint64_t tracer_of(uint64_t thread);

// Stops every thread of a process, calls `copy` with them, and lets them run again. Returns how long
// that took. No signal is lost and nothing stays stopped, even if this process is killed meanwhile.
Result<std::chrono::microseconds> with_threads_stopped(uint64_t pid,
                                                       const std::function<void(std::vector<Thread>)>& copy);

}  // namespace symres
