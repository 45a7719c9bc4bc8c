#pragma once

#include "wine-support/debugger/debugger.hpp"
#include "wine-support/modules/target.hpp"

// GDB calls every function by Linux's convention, and no debug information can tell it otherwise. These
// functions change the thread as it enters and leaves a Windows function.
namespace symres::wine {

// Moves the arguments of the call that the target's first thread is entering. It fails with the reason why
// the function must not run.
Result<protocol::CallPlan> enter_call(const Target& target, Debugger& debugger);

// Moves a structure of up to 16 bytes that an x64 function has just returned.
Result<void> leave_call(const protocol::ValueShape& result, Debugger& debugger);

}  // namespace symres::wine
