#pragma once

#include "core/unwind/stepper.hpp"
#include "wine-support/unwind/generated_tables.hpp"
#include "wine-support/unwind/transitions.hpp"

namespace symres::wine {

struct ThreadStack {
  Thread thread;  // With its Windows id, if the walk found one
  unwind::Stack stack;
  std::optional<Teb> teb;  // Absent for a thread that runs no Windows code
};

// Walks the threads of one process, as of one moment.
class StackWalker {
 public:
  // Creates a walker. The references must outlive it.
  StackWalker(const AddressSpace& space, MappingSource& mappings, Memory& memory, unwind::RulesCache& tables)
      : code_(space, mappings.mappings().value_or(std::vector<Mapping>()), memory, tables,
              [&] { return find_generated_tables(space, mappings, memory); }),
        memory_(memory),
        tebs_(memory, code_.mappings()) {}

  ThreadStack walk(const Thread& thread, const unwind::WalkLimits& limits);
  std::vector<const PlacedModule*> modules_in(const std::vector<ThreadStack>& threads);
  // Whether the call in one frame can have led to the function of the frame before it.
  bool may_have_called(const unwind::StackFrame& caller, const unwind::StackFrame& callee) {
    return !caller.in_call || code_.confidence_in(caller.registers.pc(), caller.registers.cpu(),
                                                  code_.location_at(callee.instruction())) !=
                                  unwind::ReturnAddressConfidence::other_call;
  }
  // Returns the rules that a table has for a frame, or null.
  const unwind::FrameRules* rules_of(const unwind::StackFrame& frame) {
    return code_.rules_at(frame.instruction(), !frame.in_call);
  }
  // Returns the CFA that a PE's own tables give to a frame, if they describe an ordinary call.
  std::optional<uint64_t> cfa_in_windows_code(const unwind::StackFrame& frame);
  std::optional<uint64_t> stated_cfa(const unwind::StackFrame& frame) {
    return unwind::Stepper(code_, memory_, frame).stated_cfa();
  }
  unwind::CodeLocation location_of(const unwind::StackFrame& frame) {
    return code_.location_at(frame.instruction());
  }
  std::optional<RuntimeAddress> function_entry(const unwind::StackFrame& frame) {
    return code_.function_entry(code_.location_at(frame.instruction()));
  }

 private:
  unwind::CodeMap code_;
  Memory& memory_;
  NtdllDispatchers dispatchers_;
  TebFinder tebs_;
};

}  // namespace symres::wine
