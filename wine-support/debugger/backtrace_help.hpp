#pragma once

#include "wine-support/debugger/debugger.hpp"
#include "wine-support/modules/target.hpp"

// These functions correct and check the debugger's own backtrace.
namespace symres::wine {

// Walks the stack from a frame of the debugger's, and returns the callers that the debugger would miss.
protocol::UnwindHelp help_unwind(const protocol::UnwindRequest& request, const Target& target,
                                 const protocol::Capabilities& capabilities, Workspace& workspace);

// Tells the user which frames of the selected thread the debugger's backtrace lacks, and which of their
// modules lack debug information. It leaves out the modules in `noted_modules`, and adds the others.
void note_backtrace_gaps(const Target& target, Debugger& debugger, Workspace& workspace,
                         std::set<std::string>& noted_modules);

}  // namespace symres::wine
