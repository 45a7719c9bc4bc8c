#pragma once

#include "wine-support/crash/crash_report.hpp"
#include "wine-support/modules/workspace.hpp"

namespace symres::wine {

struct ExplainedRun {
  int exit_status = 0;
  std::vector<CrashReport> crashes;
};

// Runs a program under Wine with its crash dialog off, and explains its crashes. Its input and output pass
// through.
Result<ExplainedRun> run_and_explain(const std::vector<std::string>& program, Workspace& workspace,
                                     NameStyle style);

}  // namespace symres::wine
