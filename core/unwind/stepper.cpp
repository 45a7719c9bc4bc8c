#include "core/unwind/stepper.hpp"

#include "core/unwind/expression.hpp"
#include "core/unwind/frameless_rules.hpp"

namespace symres::unwind {
namespace {

// These limits say how far above its expected place a return address is looked for.
constexpr uint64_t kPushedArguments = 0x400;
constexpr uint64_t kLargestScannedFrame = 0x10000;

// Returns the CFA that a rule gives. For a rule that searches, it returns where the search starts.
std::optional<uint64_t> locate(const CfaRule& rule, const Registers& registers, Memory& stack) {
  if (rule.kind == CfaRule::Kind::expression)
    return evaluate(rule.expression, registers, stack, std::nullopt);
  const auto base = registers.get_numbered(rule.base);
  return base ? std::optional(registers.cpu().wrap(*base + rule.offset)) : std::nullopt;
}

std::optional<uint64_t> recover(const RegisterRule& rule, Register name, uint64_t cfa,
                                const Registers& registers, Memory& stack) {
  using Kind = RegisterRule::Kind;
  if (rule.kind == Kind::undefined) return std::nullopt;
  if (rule.kind == Kind::same) return registers.get(name);
  if (rule.kind == Kind::in_register) return registers.get_numbered(rule.operand);
  const auto value = rule.kind == Kind::at_offset || rule.kind == Kind::is_offset
                         ? registers.cpu().wrap(cfa + rule.operand)
                         : evaluate(rule.expression, registers, stack, cfa);
  if (!value || rule.kind == Kind::is_offset || rule.kind == Kind::is_expression) return value;
  return stack.read_integer({*value}, registers.cpu().word_size);
}

}  // namespace

Stepper::Stepper(CodeMap& code, Memory& stack, const StackFrame& frame)
    : code_(code),
      stack_(stack),
      frame_(frame),
      registers_(frame.registers),
      cpu_(frame.registers.cpu()),
      location_(code.location_at(frame.instruction())),
      rules_(code.rules_at(frame.instruction(), !frame.in_call)),
      by_tables_(rules_ != nullptr ? apply(*rules_) : std::nullopt) {}

std::optional<Step> Stepper::apply(const FrameRules& rules) const {
  auto cfa = locate(rules.cfa, registers_, stack_);
  // A callee without tables may have aligned the stack, and then the stack pointer found for this frame is
  // too low.
  const bool may_lie_higher =
      rules.source == UnwindMethod::frame_data && rules.cfa.kind == CfaRule::Kind::from_register &&
      rules.cfa.base == cpu_.dwarf_number_of(Register::sp) &&
      (frame_.found_by == UnwindMethod::frame_pointer || frame_.found_by == UnwindMethod::scan);
  const auto search_from = [&](RuntimeAddress start) {
    return search(start, kPushedArguments, Unchecked::plausible).value_or(start.value + cpu_.word_size);
  };
  if (cfa && may_lie_higher) {
    cfa = search_from({*cfa - cpu_.word_size});
  } else if (cfa && rules.cfa.kind == CfaRule::Kind::search) {
    // Without the code, nothing tells a stale return address among the locals from the true one above them.
    cfa = search_from({*cfa + (location_.module == nullptr ? frame_.pushed_for_call : 0)});
  }
  return cfa ? std::optional(restore(rules, *cfa)) : std::nullopt;
}

std::optional<uint64_t> Stepper::stated_cfa() const {
  if (rules_ == nullptr || rules_->cfa.kind == CfaRule::Kind::search) return std::nullopt;
  return locate(rules_->cfa, registers_, stack_);
}

Step Stepper::restore(const FrameRules& rules, uint64_t cfa) const {
  const bool is_system_v = location_.is_in(Format::elf);
  StackFrame caller{Registers(cpu_), rules.source, !rules.interrupted, !rules.interrupted,
                    rules.parameters_size};
  auto rule = rules.registers.begin();
  for (unsigned column = 0; column < cpu_.registers.size(); ++column) {
    const CpuRegister& each = cpu_.registers[column];
    while (rule != rules.registers.end() && rule->first < column) ++rule;
    const bool has_rule = rule != rules.registers.end() && rule->first == column;
    if (each.id == Register::pc && (!has_rule || rule->second.kind == RegisterRule::Kind::undefined))
      return stop(StopReason::outermost, "the thread starts here");
    if (has_rule) {
      const auto value = recover(rule->second, each.id, cfa, registers_, stack_);
      // GCC leaves a register's rule as it is when an epilogue pops it, and a copied stack lacks that slot.
      const bool was_popped = !value && !frame_.in_call && each.id != Register::pc &&
                              rule->second.kind == RegisterRule::Kind::at_offset &&
                              cpu_.wrap(cfa + rule->second.operand) < registers_.sp().value;
      caller.registers.set(each.id, was_popped ? registers_.get(each.id) : value);
    } else if (each.id == Register::sp) {
      caller.registers.set(each.id, cfa);
    } else if (is_system_v ? each.is_preserved_by_system_v : each.is_preserved_by_windows) {
      caller.registers.set(each.id, registers_.get(each.id));
    }
  }
  if (!caller.registers.has_pc_and_sp())
    return stop(StopReason::unreadable_stack, "the stack cannot be read at {}", hex(cfa - cpu_.word_size));
  if (caller.in_call && is_signal_return(caller.registers.pc(), caller.registers.sp()))
    caller.returned_to = caller.in_call = false;
  return caller;
}

// Returns whether `pc` is the return address of a signal handler. The kernel makes a signal handler return to
// a trampoline that never called it. Its address is also in every struct sigaction, so the interrupted
// registers must lie above it.
bool Stepper::is_signal_return(RuntimeAddress pc, RuntimeAddress sp) const {
  if (code_.may_follow_call(pc, cpu_) || !code_.location_at(pc).is_in(Format::elf)) return false;
  const FrameRules* rules = code_.rules_at(pc, true);
  if (rules == nullptr || !rules->interrupted) return false;
  Registers registers(cpu_);
  registers.set(Register::sp, sp.value);
  auto interrupted_sp = locate(rules->cfa, registers, stack_);
  if (const auto rule = rules->registers.find(cpu_.dwarf_number_of(Register::sp));
      interrupted_sp && rule != rules->registers.end())
    interrupted_sp = recover(rule->second, Register::sp, *interrupted_sp, registers, stack_);
  // After a stack overflow, that stack pointer is somewhere below its mapping.
  const auto is_mapped = [&](uint64_t address) { return mapping_at(code_.mappings(), {address}) != nullptr; };
  return interrupted_sp && (is_mapped(*interrupted_sp) || is_mapped(*interrupted_sp + kLargestScannedFrame));
}

ReturnAddressConfidence Stepper::confidence_in(RuntimeAddress pc, RuntimeAddress sp) const {
  return is_signal_return(pc, sp) ? ReturnAddressConfidence::possible
                                  : code_.confidence_in(pc, cpu_, location_);
}

// Whether a word can be taken for a return address although the code before it cannot be read.
bool Stepper::is_plausible(RuntimeAddress pc, RuntimeAddress sp, bool is_where_expected) const {
  constexpr uint64_t kX64CallAlignment = 16;
  if (cpu_ == kX64 && sp.value % kX64CallAlignment != 0) return false;
  return code_.resembles_return_address(pc, cpu_) ||
         (is_where_expected && code_.location_at(pc).symbols == nullptr && pc.value % kX64CallAlignment != 0);
}

// Whether frame pointers lead from this one to the frame that started the thread.
bool Stepper::starts_whole_chain(RuntimeAddress frame_pointer) const {
  constexpr int kLongestChain = 256;
  for (int frames = 0; frames < kLongestChain; ++frames) {
    const auto next = stack_.read_integer(frame_pointer, cpu_.word_size);
    const auto return_address = stack_.read_integer(frame_pointer + cpu_.word_size, cpu_.word_size);
    if (next == 0 && return_address == 0)
      return frames != 0 && !stack_.read_integer(frame_pointer + kAboveFirstFrame, 1);
    if (next <= frame_pointer.value || !return_address || !code_.may_follow_call({*return_address}, cpu_))
      return false;
    frame_pointer = {*next};
  }
  return true;
}

// Searches the stack for a return address, and returns the CFA, which is just above it.
std::optional<uint64_t> Stepper::search(RuntimeAddress from, uint64_t size, Unchecked taken) const {
  const unsigned word = cpu_.word_size;
  // Windows' own 32-bit code keeps frame pointers, so a word outside their chain is the last resort.
  std::optional<uint64_t> outside_chain;
  for (uint64_t at = 0; at < size; at += word) {
    const auto value = stack_.read_integer(from + at, word);
    if (!value) break;
    // A function that records its own registers leaves their program counter on its stack.
    if (value == registers_.pc().value && !frame_.in_call && location_.module == nullptr) continue;
    const RuntimeAddress cfa = from + at + word;
    const ReturnAddressConfidence confidence = confidence_in({*value}, cfa);
    if (confidence == ReturnAddressConfidence::possible) return cfa.value;
    if (confidence != ReturnAddressConfidence::unchecked || taken == Unchecked::none) continue;
    if (cpu_.has_frame_chain_on_windows && starts_whole_chain(cfa - (2 * word))) return cfa.value;
    if (!is_plausible({*value}, cfa, at == 0)) continue;
    if (at == 0 || !cpu_.has_frame_chain_on_windows || code_.location_at({*value}).symbols != nullptr)
      return cfa.value;
    if (!outside_chain) outside_chain = cfa.value;
  }
  return outside_chain;
}

Step Stepper::checked(StackFrame caller) const {
  const RuntimeAddress pc = caller.registers.pc();
  if (!caller.in_call) return caller;
  if (caller.registers.sp() <= registers_.sp() &&
      (frame_.in_call || caller.registers.sp() != registers_.sp()))
    return stop(StopReason::loop, "the next frame, at {}, is not above this one",
                hex(caller.registers.sp().value));
  if (code_.may_follow_call(pc, cpu_)) return caller;
  // Without a list of mappings, any address that a program can allocate may hold generated code.
  constexpr RuntimeRange kAllocatable = {{kImageAlignment}, {uint64_t{1} << 47}};
  if (code_.mappings().empty() && code_.location_at(pc).placed == nullptr && kAllocatable.contains(pc))
    return caller;
  return stop(StopReason::bad_return_address, "the return address {} {}; the stack may be overwritten",
              hex(pc.value), code_.location_at(pc).is_code ? "follows no call" : "is not in code");
}

ReturnAddressConfidence Stepper::confidence_in(const std::optional<Step>& caller) const {
  return caller && *caller ? confidence_in((*caller)->registers.pc(), (*caller)->registers.sp())
                           : ReturnAddressConfidence::none;
}

// Returns rules for the places where a function has built no frame yet, or has taken it down.
std::optional<FrameRules> Stepper::rules_from_code() const {
  if (frame_.in_call) return std::nullopt;
  const bool is_leaf = location_.tables != nullptr && location_.tables->is_leaf(location_.offset());
  const UnwindMethod source = is_leaf ? UnwindMethod::pdata : UnwindMethod::frame_pointer;
  // A call through a bad pointer has pushed its return address and done nothing else.
  if (!location_.is_code || code_.function_entry(location_) == location_.address)
    return rules_for_pushes({}, cpu_, source);
  const std::string code = code_.code_at(location_.address);
  if (const auto pushed = cpu_.heuristics.pushed_in_epilogue(Bytes(code)))
    return rules_for_pushes(*pushed, cpu_, source);
  if (is_leaf) return rules_for_pushes({}, cpu_, source);
  if (const auto pushed = cpu_.heuristics.pushed_in_prologue(Bytes(code)))
    return rules_for_pushes(*pushed, cpu_, source);
  return std::nullopt;
}

std::optional<StackFrame> Stepper::by_frame_pointer() const {
  const RuntimeAddress frame_pointer{registers_.get(cpu_.frame_pointer).value_or(0)};
  if (frame_pointer < registers_.sp() || frame_pointer.value % 4 != 0 ||
      (!cpu_.has_frame_chain_on_windows && location_.is_in(Format::pe)))
    return std::nullopt;
  const auto caller = apply(frame_pointer_rules(cpu_));
  const ReturnAddressConfidence confidence = confidence_in(caller);
  if (confidence == ReturnAddressConfidence::none) return std::nullopt;

  // If this function sets no frame pointer, the register is still its caller's, and the true return address
  // lies below.
  const uint64_t below = std::min(frame_pointer - registers_.sp(), kLargestScannedFrame);
  const auto entry = code_.function_entry(location_);
  const std::string start = entry ? code_.code_at(*entry) : "";
  const bool is_doubtful = confidence == ReturnAddressConfidence::other_call ||
                           (entry && !cpu_.heuristics.sets_frame_pointer(Bytes(start)));
  if (is_doubtful && search(registers_.sp(), below)) return std::nullopt;

  StackFrame found = **caller;
  // The caller's frame ends at the original return address, not at the copy.
  if (cpu_.heuristics.copies_return_address(Bytes(start)))
    found.registers.set(Register::sp,
                        search(found.registers.sp(), kPushedArguments).value_or(found.registers.sp().value));
  // A frame pointer does not say where the function saved the other registers.
  for (const CpuRegister& other : cpu_.registers) {
    if (other.id != Register::pc && other.id != Register::sp && other.id != cpu_.frame_pointer)
      found.registers.set(other.id, std::nullopt);
  }
  return found;
}

// Whether the return address below `sp` is left over from an earlier call. The function that it returns to
// then has no fitting return address of its own where its .pdata says.
bool Stepper::is_stale(RuntimeAddress sp) const {
  const Step candidate = restore(rules_for_pushes({}, cpu_, UnwindMethod::scan), sp.value);
  if (!candidate || !candidate->in_call) return false;
  const Stepper next(code_, stack_, *candidate);
  if (next.rules_ == nullptr || next.rules_->source != UnwindMethod::pdata ||
      next.rules_->cfa.kind == CfaRule::Kind::expression ||
      next.rules_->cfa.base != cpu_.dwarf_number_of(Register::sp) || !next.by_tables_ || !*next.by_tables_)
    return false;
  const StackFrame& caller = **next.by_tables_;
  return caller.in_call && next.confidence_in(next.by_tables_) == ReturnAddressConfidence::other_call;
}

// Returns the caller of a 32-bit function that has tables, by the size that its code gives to its frame.
std::optional<StackFrame> Stepper::by_depth() const {
  const auto depth = rules_ != nullptr && cpu_ == kX86 && location_.module != nullptr
                         ? location_.tables->depths().at(location_.offset())
                         : std::nullopt;
  const auto cfa = depth ? search(registers_.sp() + *depth - cpu_.word_size, cpu_.word_size) : std::nullopt;
  if (!cfa) return std::nullopt;
  Step caller = restore(*rules_, *cfa);
  if (!caller) return std::nullopt;
  caller->found_by = UnwindMethod::scan;
  return *caller;
}

std::optional<StackFrame> Stepper::by_scan(RuntimeAddress lowest) const {
  // Tables whose frame register is lost still say where the other registers were saved.
  const bool knows_layout = rules_ != nullptr && !by_tables_;
  // The frame's own variables may hold stale return addresses, so the place that the code gives is tried
  // first.
  if (const auto caller = knows_layout ? by_depth() : std::nullopt)
    return caller->registers.sp() > lowest ? caller : std::nullopt;
  std::optional<uint64_t> cfa;
  const RuntimeAddress end = registers_.sp() + kLargestScannedFrame;
  for (RuntimeAddress from = std::max(registers_.sp(), lowest); !cfa;) {
    cfa = from < end ? search(from, end - from, Unchecked::plausible) : std::nullopt;
    if (!cfa) return std::nullopt;
    from = {*cfa};
    if (is_stale(from)) cfa.reset();
  }
  Step caller = restore(knows_layout ? *rules_ : rules_for_pushes({}, cpu_, UnwindMethod::scan), *cfa);
  if (!caller) return std::nullopt;
  caller->found_by = UnwindMethod::scan;
  if (knows_layout) return *caller;
  Registers known(cpu_);
  known.set(Register::pc, caller->registers.pc().value);
  known.set(Register::sp, cfa);
  // The function has either left the frame pointer alone, or saved it first.
  const auto kept = registers_.get(cpu_.frame_pointer);
  const auto saved = stack_.read_integer({*cfa - (2 * cpu_.word_size)}, cpu_.word_size);
  const auto is_above = [&](auto pointer) {
    return pointer >= *cfa && *pointer - *cfa < kLargestScannedFrame;
  };
  if (is_above(kept) || is_above(saved)) known.set(cpu_.frame_pointer, is_above(kept) ? kept : saved);
  caller->registers = known;
  return *caller;
}

Step Stepper::to_caller() const {
  if (!by_tables_) return without_tables();
  Step caller = by_tables_->and_then([&](const StackFrame& found) { return checked(found); });
  if (caller || caller.error().reason != StopReason::bad_return_address) return caller;
  // A scan has only guessed at the frame pointer.
  auto guess = frame_.found_by == UnwindMethod::scan ? by_depth() : std::nullopt;
  // A debug file's rules may leave out prologues and epilogues, and there is no code to recognise them in.
  if (location_.symbols != nullptr && location_.module == nullptr) guess = by_scan();
  return guess ? *guess : caller;
}

Step Stepper::without_tables() const {
  if (const auto rules = rules_from_code()) {
    const auto caller = apply(*rules);
    // After a call through a bad pointer, the return address can be nowhere else.
    const auto least =
        location_.is_code ? ReturnAddressConfidence::other_call : ReturnAddressConfidence::unchecked;
    if (confidence_in(caller) >= least) return *caller;
  }
  if (const auto caller = rules_ == nullptr ? by_frame_pointer() : std::nullopt) return *caller;
  if (!stack_.read_integer(registers_.sp(), cpu_.word_size))
    return stop(StopReason::unreadable_stack, "the stack cannot be read at {}", hex(registers_.sp().value));
  if (const auto caller = by_scan()) return *caller;
  if (location_.placed != nullptr && location_.module == nullptr) {
    return stop(
        StopReason::missing_module, "{} is needed to go on: {}", location_.placed->description().name,
        location_.placed->open() ? "only its debug file was found" : location_.placed->open().error().detail);
  }
  return stop(StopReason::no_unwind_info,
              "no unwind information covers {}, and no return address is in sight",
              hex(registers_.pc().value));
}

}  // namespace symres::unwind
