#include "core/locations/stack_slots.hpp"

#include <algorithm>

namespace symres::locations {
namespace {

using x86::Operation;
using Origin = FrameOffset::Origin;

bool overlap(FrameOffset a, uint32_t a_size, FrameOffset b, uint32_t b_size) {
  return a.origin == b.origin && a.distance < int64_t{b.distance} + b_size &&
         b.distance < int64_t{a.distance} + a_size;
}

bool is_in_register(const VariableClaims& variable, uint8_t number, ModuleOffset at) {
  return std::ranges::any_of(variable.claims, [&](const LocationClaim& claim) {
    return claim.kind == LocationClaim::Kind::in_register && claim.base == number && claim.range.contains(at);
  });
}

bool is_own_parameter(const VariableClaims& variable) {
  return variable.is_parameter && variable.inline_depth == 0;
}

}  // namespace

StackSlots::StackSlots(const FunctionClaims& function, const FlowGraph& graph,
                       const FrameRegisters& registers, const Cpu& cpu)
    : function_(function), graph_(graph), registers_(registers), cpu_(cpu) {
  const auto sp = static_cast<uint8_t>(cpu.dwarf_number_of(Register::sp));
  for (uint32_t node = 0; node < graph.nodes().size(); ++node) {
    const x86::Effects& effects = graph.nodes()[node].effects;
    Access access{node, registers.value_at(node, effects.memory.base) + effects.memory.displacement, 1};
    if (effects.operation == Operation::push) {
      access = {node, registers.value_at(node, sp) + -int64_t{cpu.word_size}, cpu.word_size};
    } else if (effects.operation == Operation::move && effects.source == sp) {
      access.address = registers.value_at(node, sp);
    } else if (effects.operation == Operation::store) {
      // A vector register may be stored only in part.
      if (effects.source != x86::kNoRegister) access.size = effects.width > 8 ? 4 : effects.width;
    } else if (effects.operation != Operation::modify && effects.operation != Operation::load_address) {
      continue;
    }
    if (access.address) accesses_.push_back(access);
    if (!access.address && effects.operation == Operation::store && effects.memory.base == sp)
      unplaced_stores_.push_back(node);
  }
  for (const VariableClaims& variable : function.variables) {
    for (const LocationClaim& claim : variable.claims) {
      const FrameOffset slot = claim.is_home ? slot_of(claim) : FrameOffset();
      if (!slot) continue;
      if (occupants_.empty() || occupants_.back().variable != &variable || occupants_.back().slot != slot)
        occupants_.push_back({&variable, slot, size_of(variable, claim)});
      occupants_.back().scope.push_back(claim.range);
    }
  }
}

FrameOffset StackSlots::slot_of(const LocationClaim& claim) const {
  if (claim.kind == LocationClaim::Kind::in_memory) {
    const uint32_t first = graph_.node_from(claim.range.begin);
    if (first == graph_.nodes().size() || claim.base == cpu_.dwarf_number_of(Register::sp)) return {};
    return registers_.value_at(first, claim.base) + claim.offset;
  }
  if (claim.kind != LocationClaim::Kind::in_frame) return {};
  if (claim.base == kReturnAddressSlot) return {Origin::entry, claim.offset};
  if (claim.base == kRealignedStackPointer) return {Origin::realigned, claim.offset};
  return registers_.body_value(claim.base) + claim.offset;
}

uint32_t StackSlots::size_of(const VariableClaims& variable, const LocationClaim& claim) const {
  if (claim.piece_size != 0) return claim.piece_size;
  return variable.is_passed_by_pointer ? cpu_.word_size : std::max(variable.size, 1U);
}

// On x86-64 the first four slots above the return address are only room for the arguments in registers.
bool StackSlots::is_argument_area(FrameOffset slot) const {
  return slot.origin == Origin::entry && slot.distance >= (cpu_ == kX64 ? 5 * 8 : 4);
}

std::vector<bool> StackSlots::find_stale(const VariableClaims& variable, const LocationClaim& claim) const {
  const FrameOffset slot = slot_of(claim);
  const uint32_t size = size_of(variable, claim);
  const Occupant* own = nullptr;
  std::vector<const Occupant*> others;
  for (const Occupant& each : claim.is_home ? std::span(occupants_) : std::span<const Occupant>()) {
    if (each.variable == &variable && each.slot == slot) own = &each;
    if (each.variable != &variable && overlap(each.slot, each.size, slot, size)) others.push_back(&each);
  }
  // Such a variable simply lives in its slot. A loop that fills an array may not run, so no path proves that.
  if (!variable.is_parameter && others.empty() && (!function_.is_optimised || variable.is_aggregate))
    return {};

  std::vector<Event> events(graph_.nodes().size());
  for (const Access& access : accesses_) {
    if (overlap(access.address, access.size, slot, size))
      events[access.node] = own != nullptr ? judge_home_access(access, *own, others) : Event::fills;
  }
  if (own != nullptr) add_new_values(*own, events);
  for (const uint32_t node :
       slot.origin == Origin::realigned ? std::span(unplaced_stores_) : std::span<const uint32_t>()) {
    // Unoptimised code stores an inlined call's argument just before the call's own code.
    if (!function_.is_optimised && graph_.nodes()[node].end() == claim.range.begin)
      events[node] = Event::fills;
    if (!others.empty()) events[node] = Event::spoils;
  }

  std::vector<uint32_t> starts;
  if (own != nullptr) starts.assign(graph_.handlers().begin(), graph_.handlers().end());
  // Without a home, a variable in the argument area is an argument under another name.
  const bool is_filled_by_caller = slot.origin == Origin::parent ||
                                   (is_argument_area(slot) && (own == nullptr || is_own_parameter(variable)));
  if (!is_filled_by_caller) starts.push_back(graph_.entry());
  return spread(events, std::move(starts));
}

// Returns whether the access stores a register that is known to hold the occupant.
bool StackSlots::stores(const Access& access, const Occupant& occupant) const {
  const FlowGraph::Node& node = graph_.nodes()[access.node];
  if (node.effects.operation != Operation::store && node.effects.operation != Operation::push) return false;
  if (is_in_register(*occupant.variable, node.effects.source, node.start)) return true;
  // Older compilers claim no registers, but the prologue stores each argument from the one it came in.
  const int32_t position = (occupant.slot.distance / 8) - 1;
  if (cpu_ != kX64 || !is_own_parameter(*occupant.variable) || occupant.slot.origin != Origin::entry ||
      position < 0 || position > 3 || node.start >= function_.body_start)
    return false;
  constexpr std::array kArguments = {Register::cx, Register::dx, Register::r8, Register::r9};
  return node.effects.source == cpu_.dwarf_number_of(kArguments[position]) ||
         node.effects.source == cpu_.vectors.first_dwarf_number + position;
}

StackSlots::Event StackSlots::judge_home_access(const Access& access, const Occupant& own,
                                                std::span<const Occupant* const> others) const {
  if (stores(access, own)) return Event::fills;
  const FlowGraph::Node& node = graph_.nodes()[access.node];
  const auto is_in_scope = [&](const Occupant& occupant) {
    return std::ranges::any_of(occupant.scope, [&](OffsetRange range) { return range.contains(node.start); });
  };
  for (const Occupant* other : others) {
    if (!overlap(access.address, access.size, other->slot, other->size)) continue;
    // An inlined function builds its result in its caller's variable.
    if (other->variable->type == own.variable->type && own.variable->is_aggregate &&
        other->variable->inline_depth != own.variable->inline_depth)
      continue;
    if (stores(access, *other)) return Event::spoils;
    if (is_own_parameter(*other->variable) || !is_in_scope(*other)) continue;
    if (other->variable->inline_depth >= own.variable->inline_depth || !is_in_scope(own))
      return Event::spoils;
  }
  const Operation operation = node.effects.operation;
  if (operation == Operation::modify) return Event::none;
  if (!is_own_parameter(*own.variable)) return Event::fills;
  // Compilers save registers and keep temporaries in the slot of a parameter that no longer needs it.
  return operation == Operation::store || operation == Operation::push ? Event::spoils : Event::none;
}

// A new value in a register leaves the one in the slot behind.
void StackSlots::add_new_values(const Occupant& own, std::vector<Event>& events) const {
  const auto nodes = graph_.nodes();
  for (const LocationClaim& claim : own.variable->claims) {
    if (claim.kind != LocationClaim::Kind::in_register || claim.piece_size != 0) continue;
    const uint32_t first = graph_.node_from(claim.range.begin);
    for (uint32_t next = std::max(first, 1U); next < nodes.size() && nodes[next].start < claim.range.end;
         ++next) {
      const uint32_t node = next - 1;
      const x86::Effects& effects = nodes[node].effects;
      if (nodes[node].next != next || events[node] == Event::fills) continue;
      const bool is_loaded =
          effects.operation == Operation::load && effects.target == claim.base &&
          !effects.memory.is_indexed &&
          registers_.value_at(node, effects.memory.base) + effects.memory.displacement == own.slot;
      const bool is_copied = effects.operation == Operation::move && effects.target == claim.base &&
                             is_in_register(*own.variable, effects.source, nodes[node].start);
      const bool is_new =
          effects.writes(claim.base) || (next == first && !nodes[next].is_jump_target &&
                                         !is_in_register(*own.variable, claim.base, nodes[node].start));
      if (is_new && !is_loaded && !is_copied) events[node] = Event::spoils;
    }
  }
}

std::vector<bool> StackSlots::spread(const std::vector<Event>& events, std::vector<uint32_t> starts) const {
  std::vector<bool> is_stale(events.size());
  std::vector<uint32_t> pending = std::move(starts);
  const auto go_on_from = [&](uint32_t node) {
    graph_.for_each_successor(node, [&](uint32_t next) {
      if (!is_stale[next]) pending.push_back(next);
    });
  };
  for (uint32_t node = 0; node < events.size(); ++node) {
    if (events[node] == Event::spoils) go_on_from(node);
  }
  while (!pending.empty()) {
    const uint32_t node = pending.back();
    pending.pop_back();
    if (is_stale[node]) continue;
    is_stale[node] = true;
    if (events[node] != Event::fills) go_on_from(node);
  }
  return is_stale;
}

}  // namespace symres::locations
