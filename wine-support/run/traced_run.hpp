#pragma once

#include "wine-support/logs/annotator.hpp"
#include "wine-support/run/child.hpp"

namespace symres::wine {

// Runs a program under `wine` with the trace channels that explain a crash, and returns its exit
// status. Its input and output pass through as they come, less the trace lines that the user did not
// ask for, and `annotator` reads all of it.
Result<int> run_traced(Launch wine, const std::vector<std::string>& program, Annotator& annotator);

}  // namespace symres::wine
