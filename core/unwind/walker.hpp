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

inline constexpr size_t kMaxFrames = 2'000'000;

// With `keep_scanning`, a missing module or a damaged frame does not end the walk while a scan finds more.
Stack walk(const Registers& innermost, CodeMap& code, Transitions& transitions, bool keep_scanning);

}  // namespace symres::unwind
