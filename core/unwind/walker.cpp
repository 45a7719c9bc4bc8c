#include "core/unwind/walker.hpp"

#include <set>

namespace symres::unwind {
namespace {

// A signal frame does not say how wide the code was that it interrupted.
void take_width_from_module(StackFrame& frame, CodeMap& code) {
  if (frame.in_call) return;
  const Site site = code.site_at(frame.instruction());
  if (site.tables != nullptr)
    frame.registers.set_wide(site.module->image().architecture().machine == Machine::x86_64);
}

}  // namespace

Stack walk(const Registers& innermost, CodeMap& code, Transitions& transitions, const WalkLimits& limits) {
  Stack stack;
  // Every loop has a step that does not climb the stack, so only those need remembering.
  std::set<std::pair<RuntimeAddress, RuntimeAddress>> descents;
  Step next = StackFrame{innermost};
  take_width_from_module(*next, code);
  next->in_call = next->returned_to =
      limits.may_start_in_call && code.fit(innermost.pc(), next->registers.is_wide()) != Fit::none;
  while (next) {
    take_width_from_module(*next, code);
    const StackFrame& frame = stack.frames.emplace_back(*next);
    const Stepper stepper(code, frame);
    auto crossing = transitions.cross(frame, stepper);
    next = crossing ? std::move(*crossing) : stepper.to_caller();
    if (!next && limits.keep_scanning && next.error().reason != StopReason::outermost) {
      if (const auto guess = stepper.by_scan()) next = *guess;
    }
    if (next && next->registers.sp() <= frame.registers.sp() &&
        !descents.emplace(next->registers.sp(), next->registers.pc()).second) {
      next = stop(StopReason::loop, "the frames repeat from {}", hex(next->registers.sp().value));
    }
    if (next && stack.frames.size() == limits.max_frames)
      next = stop(StopReason::too_deep, "there are over {} frames", limits.max_frames);
  }
  stack.end = next.error();
  return stack;
}

}  // namespace symres::unwind
