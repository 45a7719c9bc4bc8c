#pragma once

#include <chrono>
#include <functional>

#include "core/model/process.hpp"

namespace symres {

// Yama's; zero if it is off.
uint64_t ptrace_scope();
// The likely cause, and what to do about it.
std::string why_ptrace_is_forbidden();

// Zero if nothing traces the thread.
uint64_t tracer_of(uint64_t thread);

// Stops every thread of a process, calls `copy` with them, and lets them run again. Returns how long
// that took. No signal is lost and nothing stays stopped, even if this process is killed meanwhile.
Result<std::chrono::microseconds> while_frozen(uint64_t pid,
                                               const std::function<void(std::vector<Thread>)>& copy);

}  // namespace symres
