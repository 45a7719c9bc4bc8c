#pragma once

#include "wine-support/stacks/transitions.hpp"

namespace symres::wine {

struct ThreadStack {
  Thread thread;  // With its Windows id, if the walk found one
  unwind::Stack stack;
};

// Walks the threads of one process, as of one moment.
class StackWalker {
 public:
  // All of these must outlive it.
  StackWalker(const AddressSpace& space, Process& process, unwind::RulesCache& tables)
      : code_(space, process, tables), blocks_(process, code_.mappings()) {}

  ThreadStack walk(const Thread& thread, const unwind::WalkLimits& limits);
  std::vector<const PlacedModule*> modules_in(const std::vector<ThreadStack>& threads);
  std::optional<RuntimeAddress> function_entry(const unwind::StackFrame& frame) {
    return code_.function_entry(code_.site_at(frame.instruction()));
  }

 private:
  unwind::CodeMap code_;
  Landmarks landmarks_;
  ThreadBlocks blocks_;
};

}  // namespace symres::wine
