#include "wine-support/debugger/walked_rules.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include "core/base/byte_writer.hpp"
#include "core/unwind/expression.hpp"
#include "wine-support/unwind/thread_stacks.hpp"

namespace symres::wine {
namespace {

using unwind::FrameRules;
using unwind::StackFrame;
using unwind::UnwindMethod;

// An expression may have 64 KiB. Further frames of one function end the debugger's backtrace, which is
// reported.
constexpr size_t kMostFramesOfFunction = 2000;

struct Step {
  const StackFrame* frame = nullptr;
  const StackFrame* caller = nullptr;  // Null at the end of the stack
  RuntimeAddress stack_pointer;        // As the debugger sees it in the frame
};

// Returns an expression for a register of the caller, or nothing if any of the callers has lost it.
std::optional<std::string> value_by_stack_pointer(std::span<const Step> steps, Register name,
                                                  const Cpu& cpu) {
  using namespace llvm::dwarf;
  ByteWriter sum;
  sum.u8(DW_OP_lit0);
  for (const auto& [frame, caller, stack_pointer] : steps) {
    // The last frame returns to address zero, but needs a CFA like any other.
    const uint64_t past_end = name == Register::sp ? frame->registers.sp().value + cpu.word_size : 0;
    const auto value = caller != nullptr ? caller->registers.get(name) : past_end;
    if (!value) return std::nullopt;
    sum.raw(unwind::expression_for({cpu.dwarf_number_of(Register::sp)}))
        .u8(DW_OP_constu)
        .unsigned_leb(stack_pointer.value);
    sum.u8(DW_OP_eq).u8(DW_OP_constu).unsigned_leb(*value).u8(DW_OP_mul).u8(DW_OP_plus);
  }
  return sum.take();
}

FrameRules listing_rules(std::span<const Step> steps, const Cpu& cpu) {
  using Kind = unwind::RegisterRule::Kind;
  if (std::ranges::all_of(steps, [](const Step& step) { return step.caller == nullptr; }))
    return unwind::outermost_rules(cpu);
  FrameRules rules{.cfa = {.kind = unwind::CfaRule::Kind::expression,
                           .expression = *value_by_stack_pointer(steps, Register::sp, cpu)}};
  for (const CpuRegister& each : cpu.registers) {
    const auto value = value_by_stack_pointer(steps, each.id, cpu);
    if (each.id != Register::sp)
      rules.registers[cpu.dwarf_number_of(each.id)] = {value ? Kind::is_expression : Kind::undefined, 0,
                                                       value.value_or("")};
  }
  for (unsigned vector = 0; vector < cpu.vectors.count; ++vector)
    rules.registers[cpu.vectors.first_dwarf_number + vector] = {};
  return rules;
}

// LLDB ignores the rules of a function that starts by setting its frame pointer, and follows that instead.
bool is_left_by_frame_pointer(const StackFrame& frame, StackWalker& walker, Memory& memory) {
  const auto entry = walker.function_entry(frame);
  const std::string_view prologue = frame.registers.cpu() == kX86 ? "\x55\x89\xe5" : "\x55\x48\x89\xe5";
  return entry && memory.read(*entry, prologue.size()) == prologue;
}

void recover_frame_pointers(unwind::Stack& stack, StackWalker& walker, Memory& memory) {
  for (size_t i = 1; i + 1 < stack.frames.size(); ++i) {
    Registers& registers = stack.frames[i].registers;
    if (!registers.get(Register::bp) && is_left_by_frame_pointer(stack.frames[i], walker, memory))
      registers.set(Register::bp,
                    stack.frames[i + 1].registers.sp().value - (uint64_t{2} * registers.cpu().word_size));
  }
}

class RuleCollector {
 public:
  RuleCollector(StackWalker& walker, Memory& memory, const Cpu& cpu, bool is_dump)
      : walker_(walker), memory_(memory), cpu_(cpu), is_dump_(is_dump) {}

  void add(const unwind::Stack& stack) {
    for (size_t i = 0; i < stack.frames.size(); ++i) {
      const Step step{&stack.frames[i], i + 1 < stack.frames.size() ? &stack.frames[i + 1] : nullptr,
                      stack.frames[i].registers.sp()};
      const unwind::CodeLocation location = walker_.location_of(*step.frame);
      if (step.frame->registers.cpu() != cpu_ || (!is_dump_ && !is_generated(step))) continue;
      if (is_after_stray_call(step, location)) continue;
      const OffsetRange range = range_around(*step.frame, location);
      Function& function = functions_[{location.placed, range.begin}];
      function.range = range;
      function.is_needed |= needs_rules(step, location);
      function.add(step);
      if (const auto seen = i != 0 ? stack_pointer_in_lldb(stack.frames[i - 1], *step.frame) : std::nullopt) {
        function.is_needed = true;
        function.add({step.frame, step.caller, *seen});
      }
    }
  }

  [[nodiscard]] RulesByModule rules() const {
    RulesByModule all;
    for (const auto& [place, function] : functions_) {
      if (!function.is_needed) continue;
      const FrameRules rules =
          is_dump_ ? listing_rules(function.steps, cpu_) : *walker_.rules_of(*function.steps.front().frame);
      all[place.first].push_back({function.range, {{function.range.begin, rules}}});
    }
    return all;
  }

 private:
  struct Function {
    OffsetRange range;
    std::vector<Step> steps;
    std::set<RuntimeAddress> stack_pointers;
    bool is_needed = false;

    // The rules tell frames apart by their stack pointers, which a damaged dump may repeat.
    void add(const Step& step) {
      if (steps.size() < kMostFramesOfFunction && stack_pointers.insert(step.stack_pointer).second)
        steps.push_back(step);
    }
  };

  // Returns the stack pointer that LLDB gives to a frame behind a transition, if that is not the true one.
  std::optional<RuntimeAddress> stack_pointer_in_lldb(const StackFrame& callee, const StackFrame& frame) {
    const auto base = callee.registers.get(Register::bp);
    if (frame.found_by != UnwindMethod::transition || !base ||
        !is_left_by_frame_pointer(callee, walker_, memory_))
      return std::nullopt;
    const RuntimeAddress seen{*base + (uint64_t{2} * cpu_.word_size)};
    return seen != frame.registers.sp() ? std::optional(seen) : std::nullopt;
  }

  // A debugger looks for rules at the start of a symbol, and a placeholder has one symbol for all its code.
  static OffsetRange range_around(const StackFrame& frame, const unwind::CodeLocation& location) {
    const RuntimeAddress start = frame.address().instruction();
    if (location.placed == nullptr) return OffsetRange::of_size({start.value}, frame.returned_to ? 2 : 1);
    if (location.symbols == nullptr)
      return OffsetRange::of_size({}, location.placed->description().range.size());
    const auto symbol = location.symbols->table().find(location.placed->offset_of(start));
    return symbol ? symbol->range : OffsetRange::of_size(location.placed->offset_of(start), 2);
  }

  // A debugger unwinds a call through a bad pointer by itself, as long as nothing is loaded at that address.
  [[nodiscard]] bool is_after_stray_call(const Step& step, const unwind::CodeLocation& location) const {
    return location.placed == nullptr && !location.is_code && !step.frame->returned_to &&
           step.caller != nullptr &&
           step.caller->registers.sp() == step.frame->registers.sp() + cpu_.word_size;
  }

  static bool is_generated(const Step& step) {
    return step.caller != nullptr && step.caller->found_by == UnwindMethod::function_table;
  }

  // Whether the companion's own rules would miss the caller. They cover exceptions.
  bool needs_rules(const Step& step, const unwind::CodeLocation& location) {
    const FrameRules* table = walker_.rules_of(*step.frame);
    if (step.caller == nullptr) return table == nullptr || location.module == nullptr;
    if (step.caller->found_by == UnwindMethod::transition) return step.caller->returned_to;
    return table == nullptr || table->source != step.caller->found_by || is_generated(step) ||
           table->source == UnwindMethod::frame_data || (step.frame->returned_to && !step.frame->in_call);
  }

  StackWalker& walker_;
  Memory& memory_;
  const Cpu& cpu_;
  bool is_dump_;
  std::map<std::pair<const PlacedModule*, ModuleOffset>, Function> functions_;
};

}  // namespace

RulesByModule rules_from_walks(const Target& target, const Cpu& cpu, Workspace& workspace) {
  Process& process = *target.process;
  const bool is_dump = target.minidump() != nullptr;
  if (!is_dump && (cpu != kX64 || find_generated_tables(target.space, process, process).empty())) return {};
  StackWalker walker(target.space, process, process, workspace.unwind_tables());
  std::deque<unwind::Stack> stacks;
  RuleCollector collector(walker, process, cpu, is_dump);
  for (const Thread& thread : process.threads(true).value_or(std::vector<Thread>())) {
    recover_frame_pointers(stacks.emplace_back(walker.walk(thread, {}).stack), walker, process);
    collector.add(stacks.back());
  }
  return collector.rules();
}

}  // namespace symres::wine
