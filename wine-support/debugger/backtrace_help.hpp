#pragma once

#include "wine-support/debugger/debugger.hpp"
#include "wine-support/modules/target.hpp"

// These functions correct and check the debugger's own backtrace.
namespace symres::wine {

// Walks the stack from a frame of the debugger's, and returns the callers that the debugger would miss.
protocol::UnwindHelp help_unwind(const protocol::UnwindRequest& request, const Target& target,
                                 const protocol::Capabilities& capabilities, Workspace& workspace);

// Returns how many frames of the target's first thread the debugger's own backtrace lacks.
size_t count_missing_frames(const Target& target, Debugger& debugger, Workspace& workspace);

}  // namespace symres::wine
