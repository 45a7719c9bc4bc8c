#pragma once

#include <deque>

#include "wine-support/crash/exception_codes.hpp"
#include "wine-support/logs/state/log_address.hpp"

namespace symres::wine {

// Gathers what a log says about one exception, until it becomes a CrashReport.
struct LoggedException {
  uint64_t line = 0;
  ThreadId thread;
  std::optional<uint32_t> code;
  std::optional<RuntimeAddress> address;
  std::vector<uint64_t> parameters;
  CrashCause cause;
  bool is_announced = false;  // A message has said in words what happened
  std::vector<LogAddress> stack;
  uint64_t highest_stack_pointer = 0;  // That the search for a handler reached
  std::vector<LogAddress> stack_words;
  bool handled = false;  // A trace shows a handler taking it
  bool fatal = false;
  bool has_report = false;
  std::shared_ptr<FaultState> fault;
  uint64_t omitted_frames = 0;  // Those past the limit of `stack`

  void add_frame(const LogAddress& frame);
};

// Which exceptions a log has, and which of them ended a process.
class LoggedExceptions {
 public:
  // One that is being dispatched, and that a handler will probably take.
  LoggedException& add_first_chance(LoggedException exception);
  // The thread's most recent one, if any.
  LoggedException* current(ThreadId thread);

  void note_handled(ThreadId thread);
  // The C++ exception that nothing caught, if there was any. std::terminate throws it once more.
  [[nodiscard]] const LoggedException* uncaught() const;

  // One crash is told of several times: by its dispatch, by a one-line message and by a report.
  // This gives them all the same object.
  LoggedException& add_fatal(const LoggedException& told);

  LoggedException* last_fatal() { return fatal_.empty() ? nullptr : &fatal_.back(); }
  // The thread that a message just said was crashing there; no ids if there was none.
  [[nodiscard]] ThreadId thread_crashing_at(RuntimeAddress address) const;

  // The fatal ones; or if there are none, the last that is not routine, and if possible not handled.
  [[nodiscard]] std::vector<LoggedException*> worth_summary();
  [[nodiscard]] uint64_t unlisted_count() const { return unlisted_; }
  // How many of each code were survived.
  [[nodiscard]] const std::map<uint32_t, uint64_t>& survived() const { return survived_; }

 private:
  std::unordered_map<uint64_t, std::deque<LoggedException>> recent_;
  std::deque<LoggedException> fatal_;
  ThreadId last_thrower_;
  uint64_t unlisted_ = 0;
  std::map<uint32_t, uint64_t> survived_;
};

}  // namespace symres::wine
