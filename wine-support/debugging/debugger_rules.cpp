#include "wine-support/debugging/debugger_rules.hpp"

#include "core/process/register_records.hpp"
#include "core/unwind/cfi_rules.hpp"
#include "core/unwind/expression.hpp"
#include "core/unwind/module_rules.hpp"
#include "core/x86/decoder.hpp"
#include "wine-support/stacks/landmarks.hpp"

namespace symres::wine {
namespace {

using layouts::Landmark;
using unwind::CfaRule;
using unwind::FrameRules;
using unwind::FunctionRules;
using unwind::Pointer;
using unwind::RegisterRule;

// The caller's registers lie in a record, at `place` or, if `is_pointer`, where that points.
FrameRules rules_from_record(Pointer place, bool is_pointer, std::span<const RegisterSlot> slots, bool wide) {
  FrameRules rules;
  for (const auto [name, offset] : slots) {
    const std::string address = is_pointer ? unwind::loading(unwind::expression_for(place), offset)
                                           : unwind::expression_for({place.base, place.offset + offset});
    if (name != Register::sp)
      rules.registers[dwarf_number_of(name, wide)] = {RegisterRule::Kind::at_expression, 0, address};
    if (name == Register::sp)
      rules.cfa = {.kind = CfaRule::Kind::expression, .expression = unwind::loading(address, 0)};
  }
  return rules;
}

FrameRules outermost_rules(bool wide) {
  FrameRules rules = unwind::rules_for_pops({}, wide, unwind::FoundBy::cfi);
  rules.registers[dwarf_number_of(Register::pc, wide)] = {};
  return rules;
}

FunctionRules exception_rules(OffsetRange range, bool wide) {
  FunctionRules function{range};
  const unsigned stack = dwarf_number_of(Register::sp, wide);
  const auto add = [&](ModuleOffset start, int64_t offset) {
    function.rows.push_back({start, rules_from_record({stack, offset}, !wide, context_slots(wide), wide)});
    function.rows.back().rules.interrupted = true;
  };
  add(range.begin, wide ? 0 : 4);
  if (!wide) add(range.begin + 8, 12);  // It has pushed its two arguments again.
  return function;
}

std::vector<OffsetRange> indirect_calls(const Image& image, OffsetRange function, bool wide) {
  std::vector<OffsetRange> calls;
  for (ModuleOffset at = function.begin; at < function.end;) {
    const auto instruction = x86::decode(image.bytes_at(at), at.value, wide);
    if (!instruction) break;
    if (instruction->flow == x86::Flow::call && !instruction->target)
      calls.push_back(OffsetRange::of_size(at, instruction->size));
    at = at + instruction->size;
  }
  return calls;
}

// Where the system call's record is during a call, unless the dispatcher's own rules will do.
std::optional<Pointer> record_during_call(const FrameRules& rules, bool wide) {
  const auto source = unwind::source_of_cfa(rules.cfa);
  if (!source) return std::nullopt;
  // Wine 8's unix call still names the register that it has just handed to its callee.
  if (register_numbered(source->base, wide) == Register::cx)
    return Pointer{dwarf_number_of(Register::sp, wide), wide ? 0 : layouts::kNarrowUnixCallArguments};
  // Wine 10 loads the CFA of the Unix frames from the record.
  const auto* const newest = std::ranges::find(layouts::kCallbacks, wide, &layouts::CallbackLayout::wide);
  return source->offset < 0 ? std::nullopt
                            : std::optional(Pointer{source->base, source->offset - newest->link});
}

// LLDB counts a function's rows from the last symbol before the address, and the dispatchers have labels
// inside.
void add_split_at_symbols(OffsetRange range, const std::map<ModuleOffset, FrameRules>& rows,
                          const std::set<ModuleOffset>& symbols, std::vector<FunctionRules>& functions) {
  for (ModuleOffset begin = range.begin; begin < range.end; begin = functions.back().range.end) {
    const auto next_symbol = symbols.upper_bound(begin);
    FunctionRules& part = functions.emplace_back(
        FunctionRules{{begin, next_symbol == symbols.end() ? range.end : std::min(*next_symbol, range.end)}});
    for (auto row = std::prev(rows.upper_bound(begin)); row != rows.end() && row->first < part.range.end;
         ++row)
      part.rows.push_back({std::max(row->first, begin), row->second});
  }
}

}  // namespace

std::vector<FunctionRules> rules_for_entry_points(Module& module) {
  const bool wide = module.image().architecture().machine == Machine::x86_64;
  std::vector<FunctionRules> functions;
  unwind::ModuleRules own(module);
  if (equal_ignoring_case(module.name(), "wow64cpu.dll")) {
    own.for_each({}, [&](const FunctionRules& function) {
      const auto is_gate = [](const unwind::RuleRow& row) {
        return row.rules.cfa.offset == layouts::kGateFrameSize;
      };
      if (std::ranges::any_of(function.rows, is_gate))
        functions.push_back({function.range, {{function.range.begin, outermost_rules(wide)}}});
    });
  }
  if (!equal_ignoring_case(module.name(), "ntdll.dll")) return functions;
  const RangeMap<Landmark> landmarks = find_landmarks(module);
  for (const auto& [range, landmark] : landmarks.entries()) {
    if (landmark == Landmark::exception) {
      functions.push_back(exception_rules(range, wide));
      continue;
    }
    // On x64 the tables of an APC, and of a callback with a machine frame, lead back to Windows code.
    auto rules = own.at(range.end - 2, false);
    const bool leads_on =
        wide && rules &&
        (landmark == Landmark::apc || (landmark == Landmark::callback && rules->interrupted));
    if (leads_on && !rules->interrupted) continue;
    if (leads_on) rules->interrupted = false;  // A debugger would show it as a signal handler.
    for (const RegisterSlot slot : leads_on&& landmark == Landmark::callback
                                       ? layouts::kWideSystemCall.registers
                                       : std::span<RegisterSlot>())
      rules->registers.try_emplace(dwarf_number_of(slot.name, wide));  // These are the Unix side's by now.
    functions.push_back({range, {{range.begin, leads_on ? *rules : outermost_rules(wide)}}});
  }
  return functions;
}

std::vector<FunctionRules> dispatchers_of(const Image& ntdll) {
  const bool wide = ntdll.architecture().machine == Machine::x86_64;
  // Each begins by saving the registers in a record that cx points at.
  const auto saves_registers = [&](const unwind::RuleRow& row) {
    const auto source = unwind::source_of_cfa(row.rules.cfa);
    return source && register_numbered(source->base, wide) == Register::cx;
  };
  dwarf::FrameTable table;
  dwarf::read_eh_frame(ntdll, table);
  std::vector<FunctionRules> found;
  for (const dwarf::FrameRecord& record : table.records) {
    FunctionRules function = unwind::interpret(record, wide);
    if (std::ranges::any_of(function.rows, saves_registers)) found.push_back(std::move(function));
  }
  return found;
}

std::vector<FunctionRules> corrected_dispatchers(const Image& ntdll) {
  const bool wide = ntdll.architecture().machine == Machine::x86_64;
  SymbolClaims claims;
  ntdll.claim_loader_tables(claims);
  ntdll.claim_symbol_table(claims);
  std::set<ModuleOffset> symbols;
  for (const RawSymbol& claim : claims.symbols) symbols.insert(claim.start);
  std::vector<FunctionRules> corrected;
  for (const FunctionRules& original : dispatchers_of(ntdll)) {
    std::map<ModuleOffset, FrameRules> rows;
    for (const OffsetRange call : indirect_calls(ntdll, original.range, wide)) {
      const FrameRules* before = original.at(call.begin);
      const auto record = before != nullptr ? record_during_call(*before, wide) : std::nullopt;
      if (!record) continue;
      FrameRules& rules = rows[call.begin] = rules_from_record(
          *record, false, (wide ? layouts::kWideSystemCall : layouts::kNarrowSystemCall).registers, wide);
      // A 32-bit unix call records the stack pointer with its arguments gone; the caller's rules expect them
      // there.
      if (!wide && register_numbered(record->base, wide) == Register::sp)
        rules.cfa.expression = unwind::loading(unwind::expression_for(*unwind::source_of_cfa(rules.cfa)),
                                               -layouts::kNarrowUnixCallArguments);
      if (const FrameRules* after = original.at(call.end)) rows.emplace(call.end, *after);
    }
    for (const unwind::RuleRow& row : original.rows) rows.emplace(row.start, row.rules);
    add_split_at_symbols(original.range, rows, symbols, corrected);
  }
  return corrected;
}

}  // namespace symres::wine
