#include "wine-support/debugger/backtrace_help.hpp"

#include "wine-support/debugger/companions.hpp"
#include "wine-support/install/installation.hpp"
#include "wine-support/modules/debug_file_advice.hpp"
#include "wine-support/unwind/thread_stacks.hpp"

namespace symres::wine {
namespace {

constexpr size_t kFramesPerWalk = 256;
// A debugger has a frame of its own for each inlined call, so its backtrace is longer than a walk.
constexpr size_t kDebuggerFramesCompared = 1000;

// Whether the debugger, left to itself, would miss the caller.
bool needs_help(const unwind::StackFrame& frame, const unwind::StackFrame& caller, const Cpu& debugger_cpu) {
  using enum unwind::UnwindMethod;
  // A companion's CFI covers exceptions, and only CFI can say that a frame was interrupted.
  if (caller.found_by == transition && !caller.returned_to) return false;
  if (debugger_cpu == kX64 && frame.registers.cpu() == kX86) return true;
  const bool has_popped_arguments = frame.returned_to && !frame.in_call && frame.registers.cpu() == kX86;
  return has_popped_arguments || (caller.found_by != pdata && caller.found_by != cfi);
}

// Returns the address that identifies a transition's frame, which must not change when its callee returns. A
// 32-bit system call pops its arguments, but the dispatcher's frame pointer stays just above them.
uint64_t address_of_transition(const unwind::StackFrame& frame) {
  constexpr uint64_t kLargestArguments = 0x200;
  const uint64_t top = frame.registers.sp().value;
  const uint64_t base = frame.registers.get(Register::bp).value_or(0);
  return frame.registers.cpu() == kX86 && base > top && base - top <= kLargestArguments ? base : top + 1;
}

class UnwindHelpBuilder {
 public:
  UnwindHelpBuilder(const protocol::UnwindRequest& request, StackWalker& walker,
                    std::optional<RuntimeAddress> stack_switch)
      : request_(request),
        walker_(walker),
        stack_switch_(stack_switch),
        cpu_(find_register(kX64.name_of(Register::pc)) != nullptr ? kX64 : kX86) {}

  protocol::UnwindHelp build(const ThreadStack& walked, bool is_dump) {
    const unwind::Stack& stack = walked.stack;
    if (walked.teb) teb_ = walked.teb->address;
    for (size_t i = 0; i + 1 < stack.frames.size(); ++i) {
      const unwind::StackFrame& frame = stack.frames[i];
      needs_help(frame, stack.frames[i + 1], cpu_) ? add_with_caller(frame, stack.frames[i + 1])
                                                   : add(frame, std::nullopt);
    }
    if (stack.frames.empty() || stack.end.reason == unwind::StopReason::too_deep) return std::move(help_);
    // Where Wine's records are not understood or a dump has no more, the debugger must stop too, rather than
    // go on into garbage. It does so at a caller whose program counter is zero.
    const unwind::StackFrame& last = stack.frames.back();
    const bool lacks_rules = is_dump && (stack.end.reason != unwind::StopReason::outermost ||
                                         walker_.location_of(last).module == nullptr);
    if (!lacks_rules && stack.end.reason != unwind::StopReason::unknown_wine) {
      add(last, std::nullopt);
      return std::move(help_);
    }
    unwind::StackFrame none{Registers(cpu_)};
    for (const CpuRegister& each : cpu_.registers) none.registers.set(each.id, 0);
    // The frame's variables are found from its CFA. If that is unknown, they must lie where there is no
    // memory.
    const uint64_t cfa = walker_.stated_cfa(last).value_or(0);
    add(last, protocol::CallerFrame{cfa > last.registers.sp().value ? cfa : cpu_.wrap(UINT64_MAX - 0xff),
                                    entry_of(last), registers_of(none.registers)});
    add(none, std::nullopt);
    return std::move(help_);
  }

 private:
  [[nodiscard]] const protocol::NamedRegister* find_register(std::string_view name) const {
    const auto found = std::ranges::find(request_.registers, name, &protocol::NamedRegister::name);
    return found == request_.registers.end() ? nullptr : &*found;
  }

  uint64_t entry_of(const unwind::StackFrame& frame) {
    return walker_.function_entry(frame).value_or(RuntimeAddress()).value;
  }

  [[nodiscard]] std::vector<protocol::NamedRegister> registers_of(const Registers& registers) const {
    std::vector<protocol::NamedRegister> values;
    for (const CpuRegister& each : cpu_.registers) {
      if (const auto value = registers.get(each.id)) values.push_back({std::string(each.name), *value});
    }
    // The next request needs this to find the TEB.
    if (const auto* base = find_register("gs_base"); base != nullptr && cpu_ == kX64) values.push_back(*base);
    // The locations of 32-bit thread-local variables start from this.
    if (teb_ && cpu_ == kX64 && registers.cpu() == kX86 && !registers.get(Register::r12))
      values.push_back({std::string(kX64.name_of(Register::r12)), teb_->value});
    return values;
  }

  void add(const unwind::StackFrame& frame, std::optional<protocol::CallerFrame> caller) {
    help_.frames.push_back({frame.registers.pc().value, frame.registers.sp().value, std::move(caller)});
  }

  void add_with_caller(const unwind::StackFrame& frame, const unwind::StackFrame& caller) {
    const uint64_t caller_sp = caller.registers.sp().value;
    // A dispatcher that is written in C has variables, which are found from the CFA of its own tables.
    const uint64_t cfa = caller.found_by == unwind::UnwindMethod::transition
                             ? walker_.cfa_in_windows_code(frame).value_or(address_of_transition(frame))
                             : caller_sp;
    std::vector<protocol::NamedRegister> next = registers_of(caller.registers);
    // A caller on a lower stack is reached by way of an extra frame in the stack-switch function.
    if (stack_switch_ && caller_sp < cfa) {
      const uint64_t return_address = stack_switch_->value + 1;
      help_.frames.push_back(
          {return_address, caller_sp, protocol::CallerFrame{caller_sp, stack_switch_->value, next}});
      std::ranges::find(next, cpu_.name_of(Register::pc), &protocol::NamedRegister::name)->value =
          return_address;
    }
    add(frame, protocol::CallerFrame{cfa, entry_of(frame), next});
  }

  const protocol::UnwindRequest& request_;
  StackWalker& walker_;
  std::optional<RuntimeAddress> stack_switch_;
  const Cpu& cpu_;  // The debugger's
  std::optional<RuntimeAddress> teb_;
  protocol::UnwindHelp help_;
};

size_t count_missing_frames(const unwind::Stack& stack, Debugger& debugger) {
  const auto backtrace = debugger.backtrace(kDebuggerFramesCompared);
  if (!backtrace) return 0;
  const std::set<uint64_t> shown(backtrace->begin(), backtrace->end());
  // Debuggers move the program counter back by a byte in a frame that has inlined calls or was interrupted.
  return std::ranges::count_if(stack.frames, [&](const unwind::StackFrame& frame) {
    return !shown.contains(frame.registers.pc().value) && !shown.contains(frame.registers.pc().value - 1);
  });
}

}  // namespace

protocol::UnwindHelp help_unwind(const protocol::UnwindRequest& request, const Target& target,
                                 const protocol::Capabilities& capabilities, Workspace& workspace) {
  StackWalker walker(target.space, *target.process, *target.process, workspace.unwind_tables());
  const unwind::WalkLimits limits{.max_frames = kFramesPerWalk, .may_start_in_call = !request.is_innermost};
  const ThreadStack walked = walker.walk(read_thread({.registers = request.registers}), limits);
  return UnwindHelpBuilder(
             request, walker,
             capabilities.needs_stack_switch_frame ? stack_switch_address(target.space) : std::nullopt)
      .build(walked, target.minidump() != nullptr);
}

void note_backtrace_gaps(const Target& target, Debugger& debugger, Workspace& workspace,
                         std::set<std::string>& noted_modules) {
  StackWalker walker(target.space, *target.process, *target.process, workspace.unwind_tables());
  const std::vector<ThreadStack> walked = {
      walker.walk(target.threads.front(), {.max_frames = kFramesPerWalk})};
  const Warn& note = workspace.diagnostics().note;
  for (const PlacedModule* placed : walker.modules_in(walked)) {
    if (!placed->open() && target.minidump() != nullptr &&
        noted_modules.insert(placed->description().path).second)
      note(fmt::format("no names for {}: {}", placed->description().name, placed->open().error().detail));
    if (placed->description().format != Format::pe || !placed->open()) continue;
    Module& module = *placed->open()->module;
    if (!module.debug_sources().debug_info().empty()) continue;
    // Wine's own DLLs are stripped all together.
    const bool is_wines = is_builtin(module.image().file());
    if (noted_modules.insert(is_wines ? "" : placed->description().path).second)
      note(fmt::format("{} has no lines or variables ({}); {}", is_wines ? "Wine" : module.name(),
                       module.debug_sources().what_is_missing(), debug_file_advice(module.image())));
  }
  const std::vector<unwind::StackFrame>& frames = walked.front().stack.frames;
  if (const auto guess = std::ranges::find(frames, unwind::UnwindMethod::scan, &unwind::StackFrame::found_by);
      guess != frames.end() && target.minidump() != nullptr &&
      noted_modules.insert(hex(guess->registers.sp().value)).second)
    note(
        fmt::format("the frame at {} and its callers were found by scanning, and may be wrong; `symres bt` "
                    "marks each guess",
                    hex(guess->registers.pc().value)));
  if (const unwind::Stop& end = walked.front().stack.end;
      end.reason == unwind::StopReason::unreadable_stack && target.minidump() != nullptr &&
      noted_modules.insert(end.detail).second)
    note("the backtrace ends early, because the dump lacks the rest: " + end.detail);
  if (debugger.capabilities().has_unwinder) return;
  if (const size_t missing = count_missing_frames(walked.front().stack, debugger); missing != 0)
    note(fmt::format("this backtrace lacks {} of the thread's frames; `symres bt` has the rest", missing));
}

}  // namespace symres::wine
