#pragma once

#include "wine-support/logs/state/log_state.hpp"

namespace symres::wine {

// Holds what a line says of a frame. Any part may be missing.
struct StatedFrame {
  std::optional<RuntimeAddress> address;
  std::string_view module;
  std::optional<ModuleOffset> offset;
  std::string_view name;
  std::string_view file;
  uint32_t line = 0;
  std::optional<AddressKind> kind;  // If the writer's rule is not the usual one
};

// Collects the stacks that one tool has written. By the usual rule, the first frame is where the thread was,
// and the rest are return addresses. The first stack after a crash's heading becomes that crash's.
class StackRun {
 public:
  // A stack goes on over `longest_gap` other lines, since writers put lines of their own between frames.
  explicit StackRun(LogState& log, uint64_t longest_gap = 4) : log_(log), longest_gap_(longest_gap) {}

  // Starts another stack.
  void begin() { last_line_ = 0; }
  // Records a crash whose heading is on this line.
  void begin_crash(CrashCause cause, std::optional<RuntimeAddress> address = {},
                   std::optional<uint32_t> code = {});
  // Does the same for a full report, of which a message before it may have told.
  void begin_report(const LoggedException& told);
  // Records a crash if a frame follows. It is for a heading that other text can have too.
  void begin_possible_crash(CrashCause cause, std::optional<RuntimeAddress> address = {},
                            std::optional<uint32_t> code = {});
  // Starts the crashed thread's stack, which replaces any that the same report has given. Without a heading
  // before it, it is of a crash with the cause `otherwise`.
  void begin_crashed_stack(CrashCause otherwise = {});
  // Starts the stack of a thread that has not crashed. The crashed one's may still follow.
  void begin_other_stack();
  // Notes that the program may have gone on after this report.
  void leave_unconfirmed(std::string remark = "");
  // Makes the next frame continue the stack, however far away it is.
  void resume() { last_line_ = last_line_ == 0 ? 0 : log_.text_lines_read(); }
  // Ends the report, so that no later stack is its crash's.
  void end_report();

  // Returns the crash of the report that is being read, or null.
  LoggedException* crash();
  // Adds to what the heading has said.
  void refine(const CrashCause& cause, std::optional<uint32_t> code = {});

  // Returns the address of a frame on the current line, for a dialect that places it itself.
  LogAddress next_frame(std::optional<RuntimeAddress> address);
  void add(LogAddress frame);
  void add(const StatedFrame& stated);
  // Gives the last frame a source position that has a line of its own.
  void set_position(std::string_view file, uint32_t line);

 private:
  void place(const StatedFrame& stated, LogAddress& frame);
  ModulePointer at_preferred_base(std::string_view name, RuntimeAddress address);

  LogState& log_;
  uint64_t longest_gap_;
  uint64_t last_line_ = 0;
  bool is_first_ = true;
  LogAddress callee_;
  std::optional<LoggedException> possible_;
  uint64_t crash_line_ = 0;
  bool awaits_stack_ = false;
  bool is_crashed_stack_ = false;
  bool awaits_other_stack_ = false;
  LoggedProcess assumed_;  // The modules that are taken to be at their preferred bases
};

}  // namespace symres::wine
