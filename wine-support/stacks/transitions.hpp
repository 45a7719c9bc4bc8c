#pragma once

#include "core/unwind/walker.hpp"
#include "wine-support/stacks/landmarks.hpp"
#include "wine-support/stacks/thread_block.hpp"

namespace symres::wine {

// Follows one thread between its stacks: Unix, Windows and, under new-style WoW64, 32-bit Windows.
class WineTransitions final : public unwind::Transitions {
 public:
  WineTransitions(const Thread& thread, unwind::CodeMap& code, Landmarks& landmarks, ThreadBlocks& blocks);

  std::optional<unwind::Step> cross(const unwind::StackFrame& frame, const unwind::Stepper& stepper) override;

  // Known once a walk has reached Wine's code, if not before.
  [[nodiscard]] const std::optional<ThreadBlock>& block() const { return block_; }

 private:
  using Frame = unwind::StackFrame;
  using Step = unwind::Step;
  using Stepper = unwind::Stepper;

  std::optional<Step> leave_unix(const Frame& frame, const Stepper& stepper);
  Step leave_callback(const Frame& frame, const Stepper& stepper);
  std::optional<Frame> maker_of_callback(const SystemCall& callback, const SystemCall& outer);
  std::optional<Frame> before_callback(const Frame& frame, const Stepper& stepper);
  Step leave_dispatcher(layouts::Landmark landmark, const Frame& frame, const Stepper& stepper);
  std::optional<Step> leave_gate(const Frame& frame, const Stepper& stepper);
  void note_running_narrow(const Frame& frame);
  Step by_way_of_wide_stack(const Frame& frame, Step next);
  bool can_resume(const Registers& registers);

  unwind::CodeMap& code_;
  Landmarks& landmarks_;
  ThreadBlocks& blocks_;
  std::optional<ThreadBlock> block_;
  bool may_search_for_block_;
  // Under WoW64, where the stack of each width goes on while the walk is on the other.
  std::optional<Frame> wide_rest_;
  std::optional<Frame> narrow_rest_;
  bool has_been_narrow_ = false;
};

}  // namespace symres::wine
