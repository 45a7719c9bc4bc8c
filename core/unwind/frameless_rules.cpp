#include "core/unwind/frameless_rules.hpp"

#include <utility>

#include "core/locations/frame_registers.hpp"

namespace symres::unwind {
namespace {

FrameRules rules_at_depth(FrameRules rules, unsigned base, int64_t depth) {
  rules.cfa = {.base = base, .offset = depth};
  if (base != kX86.dwarf_number_of(Register::sp)) return rules;
  // A slot below the stack pointer has not been pushed yet, or has been popped.
  std::erase_if(rules.registers, [&](const auto& each) {
    return each.second.kind == RegisterRule::Kind::at_offset && each.second.operand < -rules.cfa.offset;
  });
  return rules;
}

FrameRules rules_at_depth(FrameRules rules, const ValuePlace& return_address) {
  return rules_at_depth(std::move(rules), return_address.base,
                        int64_t{return_address.offset} + kX86.word_size);
}

// Returns rules by which the caller has lost each preserved register that the function pushes anywhere.
FrameRules without_pushed_registers(const locations::FlowGraph& graph, const locations::Callees& callees) {
  constexpr uint8_t kPush = 0x50;
  FrameRules rules = rules_for_pushes({}, kX86, UnwindMethod::frame_pointer);
  for (const locations::FlowGraph::Node& node : graph.nodes()) {
    const unsigned number = callees.code_at(node.start).u8(0) - kPush;
    if (number < 8 && kX86.preserves(kX86.registers[number].id, CallingConvention::windows))
      rules.registers[number] = {};
  }
  return rules;
}

}  // namespace

FunctionRules without_searches(const FunctionRules& function, ModuleOffset entry,
                               locations::Callees& callees) {
  const locations::FlowGraph graph({function.range}, entry, callees);
  const locations::FrameRegisters registers(graph, callees, false);
  FunctionRules result{function.range};
  for (uint32_t node = 0; node < graph.nodes().size(); ++node) {
    const ModuleOffset start = graph.nodes()[node].start;
    const ValuePlace place = registers.place_of({locations::FrameOffset::Origin::entry}, node);
    FrameRules rules =
        place == ValuePlace() ? outermost_rules(kX86) : rules_at_depth(*function.at(start), place);
    if (result.rows.empty() || result.rows.back().rules != rules)
      result.rows.push_back({start, std::move(rules)});
  }
  return result;
}

std::optional<uint64_t> FrameDepths::at(ModuleOffset offset) {
  const auto function = module_.table().find(offset);
  if (!function) return std::nullopt;
  const auto [entry, added] = functions_.try_emplace(function->range.begin);
  auto& depths = entry->second;
  if (added) {
    locations::Callees callees(kX86, [&](ModuleOffset at) { return module_.image().bytes_at(at); });
    const locations::FlowGraph graph({function->range}, function->entry, callees);
    const locations::FrameRegisters registers(graph, callees, false);
    for (uint32_t node = 0; node < graph.nodes().size(); ++node) {
      const ValuePlace place = registers.place_of({locations::FrameOffset::Origin::entry}, node);
      const bool is_known = place != ValuePlace() && place.base == kX86.dwarf_number_of(Register::sp);
      depths[graph.nodes()[node].start] =
          is_known ? std::optional<uint64_t>(place.offset + kX86.word_size) : std::nullopt;
      depths.try_emplace(graph.nodes()[node].end());
    }
  }
  const auto next = depths.upper_bound(offset);
  return next == depths.begin() ? std::nullopt : std::prev(next)->second;
}

FrameRules FrameDepths::without_search(const FrameRules& rules, ModuleOffset offset) {
  const auto depth = rules.cfa.kind == CfaRule::Kind::search ? at(offset) : std::nullopt;
  // A frame that is smaller than its table says has been made by a call that the code does not explain.
  if (!depth || std::cmp_less(*depth, rules.cfa.offset + kX86.word_size)) return rules;
  return rules_at_depth(rules, rules.cfa.base, static_cast<int64_t>(*depth));
}

FrameRules assumed_frame_pointer_rules() {
  FrameRules rules = frame_pointer_rules(kX86);
  for (const Register name : {Register::bx, Register::si, Register::di})
    rules.registers[kX86.dwarf_number_of(name)] = {};
  return rules;
}

FunctionRules rules_for_whole_function(
    OffsetRange range, ModuleOffset entry, locations::Callees& callees,
    const std::function<std::optional<FrameRules>(ModuleOffset)>& recorded) {
  const locations::FlowGraph graph({range}, entry, callees);
  const locations::FrameRegisters registers(graph, callees, false);
  const FrameRules frameless = without_pushed_registers(graph, callees);
  std::string_view opening = callees.code_at(entry).slice(0, 5).text();
  if (opening.starts_with("\x8b\xff")) opening.remove_prefix(2);
  const bool has_frame = opening.starts_with("\x55\x8b\xec") || opening.starts_with("\x55\x89\xe5");
  const auto rules_at = [&](uint32_t node) {
    const ModuleOffset start = graph.nodes()[node].start;
    const ValuePlace place = registers.place_of({locations::FrameOffset::Origin::entry}, node);
    if (const auto known = recorded(start)) {
      if (known->cfa.kind != CfaRule::Kind::search) return *known;
      return place == ValuePlace() ? outermost_rules(kX86) : rules_at_depth(*known, place);
    }
    auto pushed =
        start == entry ? std::vector<Register>() : kX86.heuristics.pushed_in_epilogue(callees.code_at(start));
    if (!pushed && has_frame) pushed = kX86.heuristics.pushed_in_prologue(callees.code_at(start));
    if (pushed) return rules_for_pushes(*pushed, kX86, UnwindMethod::frame_pointer);
    return has_frame || place == ValuePlace() ? assumed_frame_pointer_rules()
                                              : rules_at_depth(frameless, place);
  };
  FunctionRules result{range};
  for (uint32_t node = 0; node < graph.nodes().size(); ++node) {
    FrameRules rules = rules_at(node);
    if (result.rows.empty() || result.rows.back().rules != rules)
      result.rows.push_back({graph.nodes()[node].start, std::move(rules)});
  }
  return result;
}

}  // namespace symres::unwind
