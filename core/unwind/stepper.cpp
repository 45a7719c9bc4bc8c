#include "core/unwind/stepper.hpp"

#include "core/unwind/expression.hpp"
#include "core/x86/patterns.hpp"

namespace symres::unwind {
namespace {

// How far above its expected place a return address is looked for.
constexpr uint64_t kPushedArguments = 0x400;
constexpr uint64_t kLargestScannedFrame = 0x10000;

// For a search, where it starts.
std::optional<uint64_t> locate(const CfaRule& rule, const Registers& registers, Process& process) {
  if (rule.kind == CfaRule::Kind::expression)
    return evaluate(rule.expression, registers, process, std::nullopt);
  const auto name = register_numbered(rule.base, registers.is_wide());
  const auto base = name ? registers.get(*name) : std::nullopt;
  return base ? std::optional(registers.wrap(*base + rule.offset)) : std::nullopt;
}

std::optional<uint64_t> recover(const RegisterRule& rule, Register name, uint64_t cfa,
                                const Registers& registers, Process& process) {
  using Kind = RegisterRule::Kind;
  if (rule.kind == Kind::undefined) return std::nullopt;
  if (rule.kind == Kind::same) return registers.get(name);
  if (rule.kind == Kind::in_register) {
    const auto holder = register_numbered(rule.operand, registers.is_wide());
    return holder ? registers.get(*holder) : std::nullopt;
  }
  const auto value = rule.kind == Kind::at_offset || rule.kind == Kind::is_offset
                         ? registers.wrap(cfa + rule.operand)
                         : evaluate(rule.expression, registers, process, cfa);
  if (!value || rule.kind == Kind::is_offset || rule.kind == Kind::is_expression) return value;
  return process.read_integer({*value}, registers.word_size());
}

}  // namespace

Stepper::Stepper(CodeMap& code, const StackFrame& frame)
    : code_(code),
      frame_(frame),
      registers_(frame.registers),
      wide_(frame.registers.is_wide()),
      site_(code.site_at(frame.instruction())),
      rules_(code.rules_at(frame.instruction(), !frame.in_call)),
      by_tables_(rules_ != nullptr ? apply(*rules_) : std::nullopt) {}

std::optional<Step> Stepper::apply(const FrameRules& rules) const {
  auto cfa = locate(rules.cfa, registers_, code_.process());
  if (cfa && rules.cfa.kind == CfaRule::Kind::search) {
    const RuntimeAddress start{*cfa};
    cfa = search(start, kPushedArguments);
    if (!cfa) cfa = start.value + registers_.word_size();
  }
  return cfa ? std::optional(restore(rules, *cfa)) : std::nullopt;
}

Step Stepper::restore(const FrameRules& rules, uint64_t cfa) const {
  StackFrame caller{Registers(wide_), rules.source, !rules.interrupted, !rules.interrupted};
  for (unsigned column = 0; const auto name = register_numbered(column, wide_); ++column) {
    const auto rule = rules.registers.find(column);
    const bool has_rule = rule != rules.registers.end();
    if (*name == Register::pc && (!has_rule || rule->second.kind == RegisterRule::Kind::undefined))
      return stop(StopReason::outermost, "the thread starts here");
    if (has_rule) {
      caller.registers.set(*name, recover(rule->second, *name, cfa, registers_, code_.process()));
    } else if (*name == Register::sp) {
      caller.registers.set(*name, cfa);
    } else if (is_preserved(*name, wide_, !site_.is_in(Format::elf))) {
      caller.registers.set(*name, registers_.get(*name));
    }
  }
  if (!caller.registers.place_a_frame())
    return stop(StopReason::unreadable_stack, "the stack cannot be read at {}",
                hex(cfa - registers_.word_size()));
  if (caller.in_call && is_signal_return(caller.registers.pc(), caller.registers.sp()))
    caller.returned_to = caller.in_call = false;
  return caller;
}

// The kernel makes a signal handler return to a trampoline that never called it. Its address is also in
// every struct sigaction, so the interrupted registers must lie above it.
bool Stepper::is_signal_return(RuntimeAddress pc, RuntimeAddress sp) const {
  if (code_.fit(pc, wide_) != Fit::none || !code_.site_at(pc).is_in(Format::elf)) return false;
  const FrameRules* rules = code_.rules_at(pc, true);
  if (rules == nullptr || !rules->interrupted) return false;
  Registers registers(wide_);
  registers.set(Register::sp, sp.value);
  auto interrupted_sp = locate(rules->cfa, registers, code_.process());
  if (const auto rule = rules->registers.find(dwarf_number_of(Register::sp, wide_));
      interrupted_sp && rule != rules->registers.end())
    interrupted_sp = recover(rule->second, Register::sp, *interrupted_sp, registers, code_.process());
  // After a stack overflow, that stack pointer is somewhere below its mapping.
  const auto is_mapped = [&](uint64_t address) { return mapping_at(code_.mappings(), {address}) != nullptr; };
  return interrupted_sp && (is_mapped(*interrupted_sp) || is_mapped(*interrupted_sp + kLargestScannedFrame));
}

Fit Stepper::fit_of(RuntimeAddress pc, RuntimeAddress sp) const {
  return is_signal_return(pc, sp) ? Fit::possible : code_.fit(pc, wide_, site_);
}

// Returns the CFA, which is just above the return address.
std::optional<uint64_t> Stepper::search(RuntimeAddress from, uint64_t size) const {
  const unsigned word = registers_.word_size();
  for (uint64_t at = 0; at < size; at += word) {
    const auto value = code_.process().read_integer(from + at, word);
    if (!value) break;
    if (fit_of({*value}, from + at + word) == Fit::possible) return from.value + at + word;
  }
  return std::nullopt;
}

Step Stepper::checked(StackFrame caller) const {
  const RuntimeAddress pc = caller.registers.pc();
  if (!caller.in_call) return caller;
  if (caller.registers.sp() <= registers_.sp() &&
      (frame_.in_call || caller.registers.sp() != registers_.sp()))
    return stop(StopReason::loop, "the next frame, at {}, is not above this one",
                hex(caller.registers.sp().value));
  if (code_.fit(pc, wide_) != Fit::none) return caller;
  return stop(StopReason::bad_return_address, "the return address {} {}; the stack may be overwritten",
              hex(pc.value), code_.site_at(pc).is_code ? "follows no call" : "is not in code");
}

Fit Stepper::fit_of(const std::optional<Step>& caller) const {
  return caller && *caller ? fit_of((*caller)->registers.pc(), (*caller)->registers.sp()) : Fit::none;
}

// Where a function has built no frame yet, or has none any more.
std::optional<FrameRules> Stepper::rules_from_code() const {
  if (frame_.in_call) return std::nullopt;
  const bool is_leaf = site_.tables != nullptr && site_.tables->is_leaf(site_.offset());
  const FoundBy source = is_leaf ? FoundBy::pdata : FoundBy::frame_pointer;
  // A call through a bad pointer has pushed its return address and done nothing else.
  if (!site_.is_code || code_.function_entry(site_) == site_.address)
    return rules_for_pops({}, wide_, source);
  const std::string code = code_.code_at(site_.address, 32);
  if (const auto tail = x86::epilogue_tail(Bytes(code), 0, wide_); tail && !tail->jump_target)
    return rules_for_pops(tail->popped, wide_, source);
  if (is_leaf) return rules_for_pops({}, wide_, source);

  const auto sets_frame_pointer = [&](std::string_view text) {
    if (wide_ && !text.starts_with('\x48')) return false;
    text.remove_prefix(wide_ ? 1 : 0);
    return text.starts_with("\x89\xe5") || text.starts_with("\x8b\xec");
  };
  if (sets_frame_pointer(code)) return rules_for_pops(std::array<uint8_t, 1>{5}, wide_, source);
  if (code.starts_with('\x55') && sets_frame_pointer(code.substr(1)))
    return rules_for_pops({}, wide_, source);
  return std::nullopt;
}

std::optional<StackFrame> Stepper::by_frame_pointer() const {
  const RuntimeAddress frame_pointer{registers_.get(Register::bp).value_or(0)};
  // x64 Windows code keeps no chain of frame pointers.
  if (frame_pointer < registers_.sp() || frame_pointer.value % 4 != 0 || (wide_ && site_.is_in(Format::pe)))
    return std::nullopt;
  const auto caller = apply(frame_pointer_rules(wide_));
  const Fit fit = fit_of(caller);
  if (fit == Fit::none) return std::nullopt;
  // If this function keeps no frame pointer, that one is its caller's, and the true return address lies
  // below.
  const uint64_t below = std::min(frame_pointer - registers_.sp(), kLargestScannedFrame);
  const auto entry = code_.function_entry(site_);
  const std::string start = entry ? code_.code_at(*entry, 32) : "";
  const bool is_doubtful =
      fit == Fit::other_call || (entry && !contains(start, "\x89\xe5") && !contains(start, "\x8b\xec"));
  if (is_doubtful && search(registers_.sp(), below)) return std::nullopt;
  StackFrame found = **caller;
  // GCC realigns a stack under a copy of the return address, and the caller's frame ends at the original.
  if (start.starts_with("\x8d\x4c\x24\x04\x83\xe4"))
    found.registers.set(Register::sp,
                        search(found.registers.sp(), kPushedArguments).value_or(found.registers.sp().value));
  for (const Register name :
       {Register::bx, Register::si, Register::di, Register::r12, Register::r13, Register::r14, Register::r15})
    found.registers.set(name, std::nullopt);
  return found;
}

std::optional<StackFrame> Stepper::by_scan() const {
  const auto cfa = search(registers_.sp(), kLargestScannedFrame);
  if (!cfa) return std::nullopt;
  // Tables whose frame register is lost still say where the other registers were saved.
  const bool knows_layout = rules_ != nullptr && !by_tables_;
  Step caller = restore(knows_layout ? *rules_ : rules_for_pops({}, wide_, FoundBy::scan), *cfa);
  if (!caller) return std::nullopt;
  caller->found_by = FoundBy::scan;
  if (knows_layout) return *caller;
  Registers known(wide_);
  known.set(Register::pc, caller->registers.pc().value);
  known.set(Register::sp, cfa);
  // The function has either left the frame pointer alone, or saved it first.
  const auto kept = registers_.get(Register::bp);
  const auto saved = code_.process().read_integer({*cfa - (2 * known.word_size())}, known.word_size());
  const auto is_above = [&](auto pointer) {
    return pointer >= *cfa && *pointer - *cfa < kLargestScannedFrame;
  };
  if (is_above(kept) || is_above(saved)) known.set(Register::bp, is_above(kept) ? kept : saved);
  caller->registers = known;
  return *caller;
}

Step Stepper::to_caller() const {
  if (by_tables_) return by_tables_->and_then([&](const StackFrame& caller) { return checked(caller); });
  if (const auto rules = rules_from_code()) {
    if (const auto caller = apply(*rules); fit_of(caller) > Fit::unchecked) return *caller;
  }
  if (const auto caller = rules_ == nullptr ? by_frame_pointer() : std::nullopt) return *caller;
  if (!code_.process().read_integer(registers_.sp(), registers_.word_size()))
    return stop(StopReason::unreadable_stack, "the stack cannot be read at {}", hex(registers_.sp().value));
  // Without the module's code, a stale return address cannot be told from the true one.
  if (site_.placed != nullptr && site_.module == nullptr) {
    return stop(StopReason::missing_module, "{} is needed to go on: {}", site_.placed->description().name,
                site_.placed->open() ? "only its debug file was found" : site_.placed->open().error().detail);
  }
  if (const auto caller = by_scan()) return *caller;
  return stop(StopReason::no_unwind_info,
              "no unwind information covers {}, and no return address is in sight",
              hex(registers_.pc().value));
}

}  // namespace symres::unwind
