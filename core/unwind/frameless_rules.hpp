#pragma once

#include "core/locations/flow_graph.hpp"
#include "core/resolve/module.hpp"
#include "core/unwind/rules.hpp"

namespace symres::unwind {

// Replaces the stack searches in the rules of an x86 function that has no frame pointer, by following the
// stack pointer through its code from `entry`. Where the code does not tell the stack's depth, the result
// says that there is no caller.
FunctionRules without_searches(const FunctionRules& function, ModuleOffset entry,
                               locations::Callees& callees);

// Returns rules for every instruction of an x86 function. `recorded` gives those that a table has, and the
// code itself gives the others. Where it does not, the function is taken to have a frame pointer.
FunctionRules rules_for_whole_function(
    OffsetRange range, ModuleOffset entry, locations::Callees& callees,
    const std::function<std::optional<FrameRules>(ModuleOffset)>& recorded);

// Follows the stack pointer through the functions of an x86 module, each once.
class FrameDepths {
 public:
  explicit FrameDepths(Module& module) : module_(module) {}

  // Returns how far the CFA lies above the stack pointer at the instruction that holds `offset`, as far as
  // the code tells.
  std::optional<uint64_t> at(ModuleOffset offset);
  // Replaces a search of the stack by the place that the code gives, if it gives one. A search would start
  // below any arguments that were pushed, and could take a stale word among the variables.
  FrameRules without_search(const FrameRules& rules, ModuleOffset offset);

 private:
  Module& module_;
  // By the start of a function, and then of each instruction
  std::map<ModuleOffset, std::map<ModuleOffset, std::optional<uint64_t>>> functions_;
};

// Returns the rules for a frame pointer, in x86 code that may have saved the other registers anywhere.
FrameRules assumed_frame_pointer_rules();

}  // namespace symres::unwind
