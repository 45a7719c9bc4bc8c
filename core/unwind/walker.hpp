#pragma once

#include "core/unwind/stepper.hpp"

namespace symres::unwind {

// Knows where one thread's stack goes on in ways that no table describes.
class Transitions {
 public:
  Transitions() = default;
  Transitions(const Transitions&) = delete;
  Transitions& operator=(const Transitions&) = delete;
  virtual ~Transitions() = default;

  // Asked for each frame in turn, from the innermost. Nothing for an ordinary frame.
  virtual std::optional<Step> cross(const StackFrame& frame, const Stepper& stepper) = 0;
};

struct WalkLimits {
  size_t max_frames = 2'000'000;
  bool keep_scanning = false;      // Past a missing module or a damaged frame, while a scan finds more
  bool may_start_in_call = false;  // The registers are a debugger's, of some frame other than the innermost
};

Stack walk(const Registers& innermost, CodeMap& code, Transitions& transitions, const WalkLimits& limits);

}  // namespace symres::unwind
