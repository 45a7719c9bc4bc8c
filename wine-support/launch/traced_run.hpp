#pragma once

#include "core/base/child_process.hpp"

namespace symres::wine {

// Reads what a traced program writes.
struct TraceReader {
  std::function<void(std::string_view line)> read;
  // Says whether a crash report has begun and not ended, so that the rest is worth waiting for.
  std::function<bool()> is_inside_report;
};

// Runs a program under `wine` with the trace channels that explain a crash, and returns its exit status. Its
// input and output pass through as they come, less the trace lines that the user did not ask for. `reader`
// gets it all.
Result<int> run_traced(Launch wine, const std::vector<std::string>& program, const TraceReader& reader);

}  // namespace symres::wine
