#pragma once

#include <functional>
#include <mutex>

#include "core/base/result.hpp"

namespace symres {

// Calls `work` with each number below `count`, on all cores, and returns when all are done. The first
// exception ends the work and is thrown here.
void run_in_parallel(size_t count, const std::function<void(size_t)>& work, const Progress& progress = {});

// Work that runs in parallel holds this while it warns or searches for files. So does `progress`.
std::unique_lock<std::recursive_mutex> lock_surroundings();

}  // namespace symres
