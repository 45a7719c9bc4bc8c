#pragma once

#include "core/unwind/code_map.hpp"
#include "core/unwind/stack.hpp"

namespace symres::unwind {

// The ways from one frame to its caller.
class Stepper {
 public:
  // `code` and `frame` must outlive it.
  Stepper(CodeMap& code, const StackFrame& frame);

  [[nodiscard]] const Site& site() const { return site_; }
  // Null if no table covers the frame.
  [[nodiscard]] const FrameRules* rules() const { return rules_; }

  // What the tables make of the frame, unchecked. Nothing if there are none or they cannot be applied.
  [[nodiscard]] const std::optional<Step>& by_tables() const { return by_tables_; }
  // The tables' caller if it holds up, else the best of the conventions, else why there is none.
  [[nodiscard]] Step to_caller() const;
  // The first word up the stack that could be this function's return address.
  [[nodiscard]] std::optional<StackFrame> by_scan() const;

 private:
  [[nodiscard]] std::optional<Step> apply(const FrameRules& rules) const;
  [[nodiscard]] Step restore(const FrameRules& rules, uint64_t cfa) const;
  [[nodiscard]] std::optional<uint64_t> search(RuntimeAddress from, uint64_t size) const;
  [[nodiscard]] bool is_signal_return(RuntimeAddress pc, RuntimeAddress sp) const;
  [[nodiscard]] Fit fit_of(RuntimeAddress pc, RuntimeAddress sp) const;
  [[nodiscard]] Step checked(StackFrame caller) const;
  [[nodiscard]] Fit fit_of(const std::optional<Step>& caller) const;
  [[nodiscard]] std::optional<FrameRules> rules_from_code() const;
  [[nodiscard]] std::optional<StackFrame> by_frame_pointer() const;

  CodeMap& code_;
  const StackFrame& frame_;
  const Registers& registers_;
  bool wide_;
  Site site_;
  const FrameRules* rules_;
  std::optional<Step> by_tables_;
};

}  // namespace symres::unwind
