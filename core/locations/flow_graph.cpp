#include "core/locations/flow_graph.hpp"

#include <algorithm>
#include <deque>
#include <set>

namespace symres::locations {

using x86::Flow;
using x86::Operation;

Callees::Return Callees::of(ModuleOffset function) {
  const auto [known, added] = known_.try_emplace(function.value);
  if (added) known->second = search(function);
  return known->second;
}

// Paths that pass fewer calls are tried first, since the code after a call that never returns may be another
// function's.
Callees::Return Callees::search(ModuleOffset function) const {
  constexpr size_t kMostInstructions = 4096;
  std::set<ModuleOffset> seen;
  bool has_unknown_exit = false;
  for (std::deque pending = {function}; !pending.empty() && seen.size() < kMostInstructions;) {
    const ModuleOffset at = pending.front();
    pending.pop_front();
    if (!seen.insert(at).second) continue;
    const auto effects = x86::decode_effects(code_(at), at.value, cpu_.machine);
    if (!effects) return {};
    const auto& [size, flow, target, is_padding] = effects->instruction;
    if (flow == Flow::ret) return {.popped = effects->immediate};
    has_unknown_exit |= flow == Flow::jump && !target;
    if (flow != Flow::call && target) pending.push_front({*target});
    if (flow == Flow::next || flow == Flow::conditional_jump) pending.push_front(at + size);
    if (flow == Flow::call) pending.push_back(at + size);
  }
  return {.never_happens = !has_unknown_exit && seen.size() < kMostInstructions};
}

FlowGraph::FlowGraph(std::vector<OffsetRange> parts, ModuleOffset entry, Callees& callees)
    : cpu_(callees.cpu()) {
  std::ranges::sort(parts, {}, &OffsetRange::begin);
  for (const OffsetRange part : parts) {
    if (!nodes_.empty() && part.begin < nodes_.back().end()) continue;
    const Bytes code = callees.code_at(part.begin).slice(0, part.size());
    for (uint64_t at = 0; at < code.size(); at += nodes_.back().effects.instruction.size) {
      const auto effects = x86::decode_effects(code.slice(at), part.begin.value + at, cpu_.machine);
      nodes_.push_back({part.begin + at, effects.value_or(x86::Effects{{1, Flow::trap}})});
    }
  }
  entry_ = node_at(entry);
  for (uint32_t node = 0; node < nodes_.size(); ++node) link(node, callees);
  find_unreferenced_blocks();
}

uint32_t FlowGraph::node_from(ModuleOffset offset) const {
  const auto has_ended = [&](const Node& node) { return node.end() <= offset; };
  return static_cast<uint32_t>(std::ranges::partition_point(nodes_, has_ended) - nodes_.begin());
}

uint32_t FlowGraph::node_at(ModuleOffset offset) const {
  const uint32_t node = node_from(offset);
  return node < nodes_.size() && nodes_[node].start == offset ? node : kNoIndex;
}

void FlowGraph::link(uint32_t index, Callees& callees) {
  Node& node = nodes_[index];
  const auto& [size, flow, target, is_padding] = node.effects.instruction;
  // A breakpoint instruction in the middle of a function is continued from.
  bool falls_through = flow != Flow::jump && flow != Flow::ret &&
                       (flow != Flow::trap || (index > 0 && nodes_[index - 1].next == index &&
                                               !nodes_[index - 1].is_call() && size == 1));
  if (flow == Flow::call) {
    node.is_stack_probe = is_stack_probe(index);
    // Only x86 needs this, where the arguments of such a call stay on the stack.
    if (target && cpu_ == kX86) falls_through = !callees.of({*target}).never_happens;
  } else if (target) {
    node.target = node_at({*target});
    if (node.target != kNoIndex) nodes_[node.target].is_jump_target = true;
  } else if (flow == Flow::jump) {
    const auto sp = static_cast<uint8_t>(cpu_.dwarf_number_of(Register::sp));
    node.is_switch = index == 0 || !nodes_[index - 1].effects.writes(sp);
  }
  if (falls_through && index + 1 < nodes_.size() && nodes_[index + 1].start == node.end())
    node.next = index + 1;
}

// The probe takes the frame's size in eax. On x86-64 the caller then subtracts it from the stack pointer.
bool FlowGraph::is_stack_probe(uint32_t node) const {
  if (node == 0 || node + 1 == nodes_.size()) return false;
  const x86::Effects& before = nodes_[node - 1].effects;
  const x86::Effects& after = nodes_[node + 1].effects;
  const unsigned ax = cpu_.dwarf_number_of(Register::ax);
  if (cpu_ == kX64)
    return after.operation == Operation::subtract_register && after.source == ax &&
           after.target == cpu_.dwarf_number_of(Register::sp);
  return before.operation == Operation::move_immediate && before.target == ax &&
         std::cmp_greater_equal(before.immediate, kPageSize) && nodes_[node].effects.instruction.target;
}

bool FlowGraph::is_funclet(uint32_t node) const {
  const x86::Effects& first = nodes_[node].effects;
  if (cpu_ == kX64)
    return first.operation == Operation::push ||
           (first.operation == Operation::store && first.source == cpu_.dwarf_number_of(Register::dx) &&
            first.memory.base == cpu_.dwarf_number_of(Register::sp) && first.memory.displacement == 16);
  constexpr size_t kLongestEntry = 4;
  return std::ranges::any_of(nodes().subspan(node, std::min(kLongestEntry, nodes_.size() - node)),
                             [&](const Node& each) {
                               return each.effects.operation == Operation::add_immediate &&
                                      each.effects.target == cpu_.dwarf_number_of(Register::bp);
                             });
}

void FlowGraph::find_unreferenced_blocks() {
  const bool has_switch = std::ranges::any_of(nodes_, &Node::is_switch);
  for (uint32_t index = 0; index < nodes_.size(); ++index) {
    Node& node = nodes_[index];
    if (index == entry_ || node.is_jump_target || (index > 0 && nodes_[index - 1].next == index)) continue;
    if (node.effects.instruction.padding || node.effects.instruction.flow == Flow::trap) {
      node.next = kNoIndex;
      continue;
    }
    node.is_jump_target = true;
    (has_switch && !is_funclet(index) ? cases_ : handlers_).push_back(index);
  }
}

}  // namespace symres::locations
