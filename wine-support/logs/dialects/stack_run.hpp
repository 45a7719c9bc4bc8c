#pragma once

#include "wine-support/logs/log_state.hpp"

namespace symres::wine {

// The frames of a stack that has no numbers: the first is where the thread was, and the rest are
// return addresses. It also makes the crash that a heading announced.
class StackRun {
 public:
  explicit StackRun(LogState& log) : log_(log) {}

  void begin() { last_line_ = 0; }
  void begin_crash(std::string wording, std::optional<RuntimeAddress> address = std::nullopt) {
    begin();
    announced_ = {.line = log_.line(), .address = address, .wording = std::move(wording)};
  }

  // For a frame on the current line. Engines put error lines of their own between frames.
  Mention next_frame(std::optional<RuntimeAddress> address) {
    constexpr uint64_t kLongestGap = 4;
    is_first_ = last_line_ == 0 || log_.lines_read() - last_line_ > kLongestGap;
    last_line_ = log_.lines_read();
    // ntdll's dispatchers are entered without a call.
    const bool follows_dispatcher = callee_.module && callee_.module->is_named("ntdll.dll");
    const Role caller = follows_dispatcher ? Role::return_unless_fault : Role::walked_return;
    return {.line = log_.line(),
            .found_by = FoundBy::backtrace,
            .role = is_first_ ? Role::instruction : caller,
            .address = address};
  }

  void add(Mention frame) {
    if (!is_first_) frame.link_to(callee_);
    callee_ = frame;
    if (is_first_) {
      crash_line_ = announced_ ? log_.crashes().add_fatal(*announced_).line : 0;
      announced_.reset();
    }
    if (Exception* crash = log_.crashes().last_fatal(); crash != nullptr && crash->line == crash_line_)
      crash->add_frame(frame);
    log_.add(std::move(frame));
  }

 private:
  LogState& log_;
  uint64_t last_line_ = 0;
  bool is_first_ = true;
  Mention callee_;
  std::optional<Exception> announced_;
  uint64_t crash_line_ = 0;
};

}  // namespace symres::wine
