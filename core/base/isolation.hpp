#pragma once

#include <vector>

#include "core/base/result.hpp"

namespace symres {

// Work that may crash or hang on a damaged file. It leaves its results in files.
using IsolatedJob = std::function<Result<void>(const Warn&, const Progress&)>;

// Runs each job in a process of its own, one per core at a time, and returns how each ended. The jobs see
// this process's memory as it is now, and end with it.
std::vector<Result<void>> run_isolated(const std::vector<IsolatedJob>& jobs, const Warn& warn,
                                       const Progress& progress);

}  // namespace symres
