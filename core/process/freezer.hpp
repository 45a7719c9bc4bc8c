#pragma once

#include <chrono>
#include <functional>

#include "core/model/process.hpp"

namespace symres {

// Zero if nothing traces the thread.
uint64_t tracer_of(uint64_t thread);

// Stops every thread of a process, calls `copy` with them, and lets them run again. Returns how long
// that took. No signal is lost and nothing stays stopped, even if this process is killed meanwhile.
Result<std::chrono::microseconds> while_frozen(uint64_t pid,
                                               const std::function<void(std::vector<Thread>)>& copy);

}  // namespace symres
