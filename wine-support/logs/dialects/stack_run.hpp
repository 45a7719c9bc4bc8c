#pragma once

#include "wine-support/logs/state/log_state.hpp"

namespace symres::wine {

// Collects the frames of a stack that has no frame numbers. The first is where the thread was, and the rest
// are return addresses. If a heading announced a crash, the first frame records that crash.
class UnnumberedStack {
 public:
  explicit UnnumberedStack(LogState& log) : log_(log) {}

  void begin() { last_line_ = 0; }
  void begin_crash(CrashCause cause, std::optional<RuntimeAddress> address = std::nullopt) {
    begin();
    announced_ = {.line = log_.line(), .address = address, .cause = std::move(cause), .is_announced = true};
  }

  // Returns the address of a frame on the current line. A short gap does not end the stack, because game
  // engines put error lines of their own between frames.
  LogAddress next_frame(std::optional<RuntimeAddress> address) {
    constexpr uint64_t kLongestGap = 4;
    is_first_ = last_line_ == 0 || log_.lines_read() - last_line_ > kLongestGap;
    last_line_ = log_.lines_read();
    // ntdll's dispatchers are entered without a call.
    const bool follows_dispatcher = callee_.module && callee_.module->is_named("ntdll.dll");
    const AddressKind caller =
        follows_dispatcher ? AddressKind::return_unless_fault : AddressKind::walked_return;
    return {.line = log_.line(),
            .context = LogContext::backtrace,
            .kind = is_first_ ? AddressKind::instruction : caller,
            .address = address};
  }

  void add(LogAddress frame) {
    if (!is_first_) frame.link_to(callee_);
    callee_ = frame;
    if (is_first_) {
      crash_line_ = announced_ ? log_.exceptions().add_fatal(*announced_).line : 0;
      announced_.reset();
    }
    if (LoggedException* crash = log_.exceptions().last_fatal();
        crash != nullptr && crash->line == crash_line_)
      crash->add_frame(frame);
    log_.add(std::move(frame));
  }

 private:
  LogState& log_;
  uint64_t last_line_ = 0;
  bool is_first_ = true;
  LogAddress callee_;
  std::optional<LoggedException> announced_;
  uint64_t crash_line_ = 0;
};

}  // namespace symres::wine
