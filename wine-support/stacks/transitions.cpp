#include "wine-support/stacks/transitions.hpp"

#include "core/process/register_records.hpp"
#include "core/unwind/expression.hpp"

namespace symres::wine {
namespace {

using layouts::Landmark;
using unwind::Fit;
using unwind::StopReason;

// Frames found here resume at an instruction, as a signal's do, though a call may have led there.
unwind::StackFrame resuming(const Registers& registers, bool follows_call) {
  return {registers, unwind::FoundBy::transition, follows_call, false};
}

unwind::StackFrame calling(const Registers& registers) {
  return {registers, unwind::FoundBy::transition, true, true};
}

const unwind::StackFrame* caller_by_tables(const unwind::Stepper& stepper) {
  return stepper.by_tables() && *stepper.by_tables() ? &**stepper.by_tables() : nullptr;
}

// The dispatchers load their CFA from the record above them. A function that realigns its stack loads it from
// below.
bool loads_cfa_from_above(const unwind::FrameRules* rules) {
  const auto source =
      rules != nullptr && !rules->interrupted ? unwind::source_of_cfa(rules->cfa) : std::nullopt;
  return source && source->offset >= 0;
}

}  // namespace

WineTransitions::WineTransitions(const Thread& thread, unwind::CodeMap& code, Landmarks& landmarks,
                                 ThreadBlocks& blocks)
    : code_(code),
      landmarks_(landmarks),
      blocks_(blocks),
      block_(thread.thread_block ? read_thread_block(code.process(), *thread.thread_block) : std::nullopt),
      may_search_for_block_(!block_) {}

std::optional<unwind::Step> WineTransitions::cross(const Frame& frame, const Stepper& stepper) {
  const unwind::Site& site = stepper.site();
  if ((site.is_in("ntdll.so") || site.is_in(Format::pe)) && std::exchange(may_search_for_block_, false))
    block_ = blocks_.owner_of(frame.registers.sp());
  if (!frame.registers.is_wide()) note_running_narrow(frame);
  if (site.is_in("ntdll.so")) return leave_unix(frame, stepper);
  if (site.is_in("wow64cpu.dll")) return leave_gate(frame, stepper);

  const auto landmark = landmarks_.at(site);
  if (landmark == Landmark::callback) return by_way_of_wide_stack(frame, leave_callback(frame, stepper));
  if (landmark == Landmark::apc)
    return by_way_of_wide_stack(frame, leave_dispatcher(*landmark, frame, stepper));
  if (landmark == Landmark::exception) return leave_dispatcher(*landmark, frame, stepper);

  // A fiber starts in a function that has no caller.
  const Frame* caller = caller_by_tables(stepper);
  const bool starts_threads =
      site.is_in("ntdll.dll") || site.is_in("kernelbase.dll") || site.is_in("kernel32.dll");
  const bool has_no_caller = caller != nullptr
                                 ? caller->registers.pc().value == 0
                                 : frame.registers.get(Register::bp) == 0 && !frame.registers.is_wide();
  if (landmark || (starts_threads && frame.in_call && has_no_caller))
    return unwind::stop(StopReason::outermost, "the thread starts here");
  return std::nullopt;
}

bool WineTransitions::can_resume(const Registers& registers) {
  return registers.place_a_frame() && code_.site_at(registers.pc()).is_code;
}

// A frame is the dispatcher's if it lies just below a record and does not return to a frame below that
// record.
std::optional<unwind::Step> WineTransitions::leave_unix(const Frame& frame, const Stepper& stepper) {
  constexpr uint64_t kReach = 0x200;  // The arguments of a system call lie between the two.
  const RuntimeAddress sp = frame.registers.sp();
  const Frame* caller = caller_by_tables(stepper);
  for (const SystemCall& call : block_ ? std::span(block_->system_calls) : std::span<SystemCall>()) {
    if (sp > call.record || call.record - sp > kReach) continue;
    if (caller != nullptr && caller->registers.sp() > sp && caller->registers.sp() <= call.record)
      return std::nullopt;
    if (can_resume(call.registers)) return resuming(call.registers, true);
    // A new thread has made no call yet.
    if (&call == &block_->system_calls.back() && !loads_cfa_from_above(stepper.rules())) return std::nullopt;
    return unwind::stop(StopReason::unknown_wine, "Wine's record of this system call holds no Windows frame");
  }
  // Wine 10's tables lead on along the Unix stack, past every Windows frame.
  if (loads_cfa_from_above(stepper.rules()) &&
      (caller == nullptr || !code_.site_at(caller->registers.pc()).is_in(Format::pe)))
    return unwind::stop(StopReason::unknown_wine, "Wine's record of this system call was not found");
  return std::nullopt;
}

unwind::Step WineTransitions::leave_callback(const Frame& frame, const Stepper& stepper) {
  const auto calls = block_ ? std::span(block_->system_calls) : std::span<SystemCall>();
  for (size_t i = 0; i + 1 < calls.size() && calls[i].registers.is_wide() == frame.registers.is_wide(); ++i) {
    if (calls[i + 1].registers.sp() <= frame.registers.sp()) continue;
    if (const auto maker = maker_of_callback(calls[i], calls[i + 1])) return *maker;
    return unwind::stop(StopReason::unknown_wine, "Wine's record of this callback is not in a known layout");
  }
  // A minidump has no Unix stack, and 32-bit code under WoW64 has none of its own.
  if (const auto before = before_callback(frame, stepper)) return *before;
  return unwind::stop(StopReason::unknown_wine, "what this callback interrupted was not found");
}

std::optional<unwind::StackFrame> WineTransitions::maker_of_callback(const SystemCall& callback,
                                                                     const SystemCall& outer) {
  Registers registers(callback.registers.is_wide());
  const uint64_t word = registers.word_size();
  const auto read = [&](uint64_t address) {
    return code_.process().read_integer({address}, registers.word_size());
  };
  for (const layouts::CallbackLayout& layout : layouts::kCallbacks) {
    if (layout.wide != registers.is_wide()) continue;
    const uint64_t base =
        read(callback.record.value + layout.link).value_or(0) - layout.link_above_frame_pointer;
    if (!RuntimeRange{callback.record, outer.record}.contains({base})) continue;
    registers.set(Register::bp, read(base));
    registers.set(Register::pc, read(base + word));
    registers.set(Register::sp, base + (2 * word));
    if (!code_.site_at(registers.pc()).is_in(Format::elf) ||
        code_.fit(registers.pc(), layout.wide) == Fit::none)
      continue;
    for (size_t i = 0; i < layout.pushed.size(); ++i)
      registers.set(layout.pushed[i], read(base - ((i + 1) * word)));
    return calling(registers);
  }
  return std::nullopt;
}

// The Windows frame that made the system call, by what the Windows stack alone says.
std::optional<unwind::StackFrame> WineTransitions::before_callback(const Frame& frame,
                                                                   const Stepper& stepper) {
  const Frame* caller = caller_by_tables(stepper);
  if (caller == nullptr) return std::nullopt;
  Registers registers(frame.registers.is_wide());
  const uint64_t word = registers.word_size();
  const uint64_t cfa = caller->registers.sp().value;
  const auto read = [&](uint64_t address) {
    return code_.process().read_integer({address}, registers.word_size());
  };
  if (caller->registers.pc().value != layouts::kNoReturnAddress) {
    // The other registers are the Unix side's, unless WoW64 made the callback.
    if (caller->registers.get(Register::bp) != 0 && !registers.is_wide()) registers = caller->registers;
    registers.set(Register::pc, caller->registers.pc().value);
    registers.set(Register::sp,
                  caller->in_call ? read(cfa - word + layouts::kNarrowCallbackStackPointer) : cfa);
    if (!can_resume(registers) || registers.sp() <= frame.registers.sp()) return std::nullopt;
    return resuming(registers, true);
  }
  // Wine 8 copies the callback's arguments to just below the system call's stack pointer, and aligns them.
  const uint64_t arguments = read(cfa + word).value_or(0);
  const uint64_t end = arguments + (read(cfa + (2 * word)).value_or(0) & UINT32_MAX);
  for (uint64_t slot = align_up(end, word); arguments == cfa + (4 * word) && slot < end + 16; slot += word) {
    registers.set(Register::pc, read(slot));
    registers.set(Register::sp, slot + word);
    if (code_.fit(registers.pc(), registers.is_wide()) != Fit::none) return calling(registers);
  }
  return std::nullopt;
}

unwind::Step WineTransitions::leave_dispatcher(Landmark landmark, const Frame& frame,
                                               const Stepper& stepper) {
  const bool wide = frame.registers.is_wide();
  const Frame* caller = caller_by_tables(stepper);
  for (const layouts::ContextLayout& layout : layouts::kContexts) {
    if (layout.landmark != landmark || layout.wide != wide || (layout.from_cfa && caller == nullptr))
      continue;
    RuntimeAddress place = (layout.from_cfa ? caller->registers.sp() : frame.registers.sp()) + layout.offset;
    if (layout.is_pointer)
      place = {code_.process().read_integer(place, frame.registers.word_size()).value_or(0)};
    const auto context = read_windows_context(Bytes(code_.process().read(place, kContextSize)), wide);
    // An exception can come from anywhere, a jump to address zero included.
    if (context && place >= frame.registers.sp() && (landmark == Landmark::exception || can_resume(*context)))
      return resuming(*context, landmark == Landmark::apc);
  }
  return unwind::stop(StopReason::unknown_wine, "the registers of the interrupted code were not found");
}

// 64-bit code that 32-bit code has called.
std::optional<unwind::Step> WineTransitions::leave_gate(const Frame& frame, const Stepper& stepper) {
  const Frame* caller = caller_by_tables(stepper);
  if (caller == nullptr || caller->registers.sp() - frame.registers.sp() != layouts::kGateFrameSize)
    return std::nullopt;
  if (frame.found_by == unwind::FoundBy::context)
    return unwind::stop(StopReason::no_unwind_info,
                        "the thread is changing between its 32-bit and 64-bit stacks");
  wide_rest_ = calling(caller->registers);
  if (!std::exchange(has_been_narrow_, true) && block_ && block_->narrow_registers &&
      can_resume(*block_->narrow_registers))
    narrow_rest_ = resuming(*block_->narrow_registers, true);
  if (narrow_rest_) return *std::exchange(narrow_rest_, std::nullopt);
  return unwind::stop(StopReason::unknown_wine, "the thread's 32-bit registers were not found");
}

void WineTransitions::note_running_narrow(const Frame& frame) {
  if (std::exchange(has_been_narrow_, true) || !block_ || !block_->narrow_registers) return;
  Registers whole = frame.registers;
  whole.set_wide(true);
  const RuntimeAddress gate{whole.get(Register::r14).value_or(0)};
  Registers caller(Bytes(code_.process().read(gate, layouts::kGateFrameSize)), layouts::kSavedByGate, true);
  caller.set(Register::sp, gate.value + layouts::kGateFrameSize);
  if (block_->stack.contains(gate) && code_.site_at(caller.pc()).is_in("wow64.dll"))
    wide_rest_ = calling(caller);
}

// 64-bit frames lie between a 32-bit callback or APC and the 32-bit code that it interrupted.
unwind::Step WineTransitions::by_way_of_wide_stack(const Frame& frame, Step next) {
  if (frame.registers.is_wide() || !wide_rest_) return next;
  if (next) narrow_rest_ = *next;
  return *std::exchange(wide_rest_, std::nullopt);
}

}  // namespace symres::wine
