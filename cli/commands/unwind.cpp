#include "cli/command.hpp"
#include "cli/target.hpp"
#include "wine-support/stacks/thread_stacks.hpp"

// Two commands by which adapters mend the debugger's own backtrace.
namespace symres::cli {
namespace {

using unwind::FoundBy;
using unwind::StackFrame;

constexpr size_t kFramesPerAnswer = 256;

// Whether the debugger, left to itself, would miss the caller.
bool needs_help(const StackFrame& frame, const StackFrame& caller, bool wide_process) {
  const bool is_exception = caller.found_by == FoundBy::transition && !caller.returned_to;
  if (wide_process && !frame.registers.is_wide()) return true;
  // A companion's CFI covers exceptions, and only CFI can say that a frame was interrupted.
  if (is_exception) return false;
  const bool has_popped_arguments = frame.returned_to && !frame.in_call && !frame.registers.is_wide();
  return has_popped_arguments || (caller.found_by != FoundBy::pdata && caller.found_by != FoundBy::cfi);
}

// One line per frame: its pc and sp; then, if the debugger needs help, its CFA, its function, and the
// caller's registers.
void print_help_for(const unwind::Stack& stack, bool wide, wine::StackWalker& walker, Console& console) {
  for (size_t i = 0; i < stack.frames.size(); ++i) {
    const StackFrame& frame = stack.frames[i];
    const StackFrame* caller = i + 1 < stack.frames.size() ? &stack.frames[i + 1] : nullptr;
    if (caller == nullptr && stack.end.reason == unwind::StopReason::too_deep) break;
    std::string line = fmt::format("{} {}", frame.registers.pc().value, frame.registers.sp().value);
    if (caller != nullptr ? needs_help(frame, *caller, wide)
                          : stack.end.reason == unwind::StopReason::unknown_wine) {
      const bool same_stack = caller != nullptr && caller->found_by != FoundBy::transition;
      line +=
          fmt::format(" {} {}", same_stack ? caller->registers.sp().value : frame.registers.sp().value + 1,
                      walker.function_entry(frame).value_or(RuntimeAddress()).value);
      for (unsigned column = 0;
           const auto name = caller != nullptr ? register_numbered(column, wide) : std::nullopt; ++column) {
        if (const auto value = caller->registers.get(*name))
          line += fmt::format(" {}={}", name_of(*name, wide), *value);
      }
    }
    console.print(line + "\n");
  }
}

// The operands are the debugger's width, and the level of the frame whose registers it gives as the thread's.
int run_unwind(const Options& options, Session& session) {
  const auto threads = session.debugger()->threads(false);
  const auto target = open_target(session.teacher().options(), session);
  if (!threads || !threads->front().registers || !target || !target->process) return kUnusableInput;
  wine::StackWalker walker(target->space, *target->process, session.unwind_tables());
  const unwind::WalkLimits limits{.max_frames = kFramesPerAnswer,
                                  .may_start_in_call = options.operands[1] != "0"};
  print_help_for(walker.walk(threads->front(), limits).stack, options.operands[0] == "64", walker,
                 session.console());
  return kSuccess;
}

// The operands are the program counters of the debugger's backtrace of the selected thread.
int run_compare(const Options& options, Session& session) {
  const auto target = open_target(session.teacher().options(), session, WantedThreads::first);
  if (!target || !target->process) return kUnusableInput;
  wine::StackWalker walker(target->space, *target->process, session.unwind_tables());
  const unwind::Stack stack = walker.walk(target->threads.front(), {.max_frames = kFramesPerAnswer}).stack;
  const std::set<std::string> shown(options.operands.begin(), options.operands.end());
  // Debuggers move the program counter of a frame with inlined calls, or of one that is interrupted, by a
  // byte.
  const auto missing = std::ranges::count_if(stack.frames, [&](const StackFrame& frame) {
    return !shown.contains(std::to_string(frame.registers.pc().value)) &&
           !shown.contains(std::to_string(frame.registers.pc().value - 1));
  });
  if (missing != 0)
    session.console().note(
        fmt::format("this backtrace lacks {} of the thread's frames; `symres bt` has the rest", missing));
  return kSuccess;
}

}  // namespace

Command unwind_command() {
  return {.name = "unwind", .min_operands = 2, .run = run_unwind, .place = Command::Place::adapter};
}

Command compare_command() {
  return {.name = "compare", .run = run_compare, .place = Command::Place::adapter};
}

}  // namespace symres::cli
