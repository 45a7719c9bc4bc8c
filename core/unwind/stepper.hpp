#pragma once

#include "core/unwind/code_map.hpp"
#include "core/unwind/stack.hpp"

namespace symres::unwind {

// The frame that starts a 32-bit thread lies less than this below the end of its stack.
inline constexpr uint64_t kAboveFirstFrame = 0x1000;

// Finds the caller of one frame.
class Stepper {
 public:
  // Prepares to step from `frame`. The references must outlive the stepper.
  Stepper(CodeMap& code, Memory& stack, const StackFrame& frame);

  [[nodiscard]] const CodeLocation& location() const { return location_; }
  // Returns the frame's unwind rules, or null if no table covers it.
  [[nodiscard]] const FrameRules* rules() const { return rules_; }
  // Returns the caller by the tables alone, unchecked; or nothing if there are none or they cannot be
  // applied.
  [[nodiscard]] const std::optional<Step>& by_tables() const { return by_tables_; }
  // Returns the CFA if the tables give it outright. The return address there need not be readable.
  [[nodiscard]] std::optional<uint64_t> stated_cfa() const;
  // Returns the caller by the tables, once checked. Without tables it tries the code, the frame pointer and a
  // scan, in that order.
  [[nodiscard]] Step to_caller() const;
  // Returns the caller by the first word up the stack that could be this function's return address. Words
  // below `lowest` are passed over.
  [[nodiscard]] std::optional<StackFrame> by_scan(RuntimeAddress lowest = {}) const;

 private:
  [[nodiscard]] std::optional<Step> apply(const FrameRules& rules) const;
  [[nodiscard]] Step restore(const FrameRules& rules, uint64_t cfa) const;
  // Says which words a search takes for return addresses, besides those that follow a fitting call.
  enum class Unchecked : uint8_t { none, plausible };
  [[nodiscard]] std::optional<uint64_t> search(RuntimeAddress from, uint64_t size,
                                               Unchecked taken = Unchecked::none) const;
  [[nodiscard]] bool is_plausible(RuntimeAddress pc, RuntimeAddress sp, bool is_where_expected) const;
  [[nodiscard]] bool starts_whole_chain(RuntimeAddress frame_pointer) const;
  [[nodiscard]] bool is_stale(RuntimeAddress sp) const;
  [[nodiscard]] std::optional<StackFrame> by_depth() const;
  [[nodiscard]] Step without_tables() const;
  [[nodiscard]] bool is_signal_return(RuntimeAddress pc, RuntimeAddress sp) const;
  [[nodiscard]] ReturnAddressConfidence confidence_in(RuntimeAddress pc, RuntimeAddress sp) const;
  [[nodiscard]] Step checked(StackFrame caller) const;
  [[nodiscard]] ReturnAddressConfidence confidence_in(const std::optional<Step>& caller) const;
  [[nodiscard]] std::optional<FrameRules> rules_from_code() const;
  [[nodiscard]] std::optional<StackFrame> by_frame_pointer() const;

  CodeMap& code_;
  Memory& stack_;
  const StackFrame& frame_;
  const Registers& registers_;
  const Cpu& cpu_;
  CodeLocation location_;
  const FrameRules* rules_;
  std::optional<Step> by_tables_;
};

}  // namespace symres::unwind
