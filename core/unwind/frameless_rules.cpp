#include "core/unwind/frameless_rules.hpp"

#include "core/locations/frame_registers.hpp"

namespace symres::unwind {
namespace {

FrameRules rules_at_depth(FrameRules rules, const ValuePlace& return_address) {
  rules.cfa = {.base = return_address.base, .offset = int64_t{return_address.offset} + kX86.word_size};
  if (return_address.base != kX86.dwarf_number_of(Register::sp)) return rules;
  // A slot below the stack pointer has not been pushed yet, or has been popped.
  std::erase_if(rules.registers, [&](const auto& each) {
    return each.second.kind == RegisterRule::Kind::at_offset && each.second.operand < -rules.cfa.offset;
  });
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

}  // namespace symres::unwind
