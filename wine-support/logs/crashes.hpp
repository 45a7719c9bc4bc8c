#pragma once

#include <deque>

#include "wine-support/logs/mention.hpp"

namespace symres::wine {

inline constexpr uint32_t kAccessViolation = 0xc0000005;
inline constexpr uint32_t kStackOverflow = 0xc00000fd;
inline constexpr uint32_t kGccException = 0x20474343;

struct Exception {
  uint64_t line = 0;
  ThreadId thread;
  std::optional<uint32_t> code;
  std::optional<RuntimeAddress> address;
  std::vector<uint64_t> parameters;
  std::string wording;  // Wine's own, such as "page fault on read access to 0x18"
  std::vector<Mention> stack;
  uint64_t highest_stack_pointer = 0;  // That the search for a handler reached
  std::vector<Mention> stack_words;
  bool handled = false;  // A trace shows a handler taking it
  bool fatal = false;
  bool has_report = false;
  std::shared_ptr<FaultState> fault;
  uint64_t omitted_frames = 0;  // Those past the limit of `stack`

  void add_frame(const Mention& frame);
};

// Which exceptions a log has, and which of them ended a process.
class Crashes {
 public:
  // One that is being dispatched, and that a handler will probably take.
  Exception& add_first_chance(Exception exception);
  // The thread's most recent one, if any.
  Exception* current(ThreadId thread);

  void note_handled(ThreadId thread);
  // The C++ exception that nothing caught, if there was any. std::terminate throws it once more.
  [[nodiscard]] const Exception* uncaught() const;

  // One crash is told of several times: by its dispatch, by a one-line message and by a report.
  // This gives them all the same object.
  Exception& add_fatal(const Exception& told);

  Exception* last_fatal() { return fatal_.empty() ? nullptr : &fatal_.back(); }
  // The thread that a message just said was crashing there; no ids if there was none.
  [[nodiscard]] ThreadId thread_crashing_at(RuntimeAddress address) const;

  // The fatal ones; or if there are none, the last that is not routine, and if possible not handled.
  [[nodiscard]] std::vector<Exception*> worth_summary();
  [[nodiscard]] uint64_t unlisted_count() const { return unlisted_; }
  // How many of each code were survived.
  [[nodiscard]] const std::map<uint32_t, uint64_t>& survived() const { return survived_; }

 private:
  std::unordered_map<uint64_t, std::deque<Exception>> recent_;
  std::deque<Exception> fatal_;
  ThreadId last_thrower_;
  uint64_t unlisted_ = 0;
  std::map<uint32_t, uint64_t> survived_;
};

// Returns what Wine's wording, such as "page fault on read access to 0x18", says about the instruction at
// `pc`.
std::shared_ptr<FaultState> fault_from_wording(std::string_view wording, RuntimeAddress pc);
// Returns what an exception code alone says about the instruction.
std::shared_ptr<FaultState> fault_from_code(uint32_t code);

// "access violation: read from 0x18, near a null pointer"
std::string describe(const Exception& exception);
std::string describe_code(uint32_t code);
// OutputDebugString and the naming of a thread are exceptions too.
bool is_message_to_debugger(uint32_t code);

}  // namespace symres::wine
