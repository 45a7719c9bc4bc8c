#pragma once

#include "core/locations/flow_graph.hpp"
#include "core/unwind/rules.hpp"

namespace symres::unwind {

// Replaces the stack searches in the rules of an x86 function that has no frame pointer, by following the
// stack pointer through its code from `entry`. Where the code does not tell the stack's depth, the result
// says that there is no caller.
FunctionRules without_searches(const FunctionRules& function, ModuleOffset entry,
                               locations::Callees& callees);

}  // namespace symres::unwind
