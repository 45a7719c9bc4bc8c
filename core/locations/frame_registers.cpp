#include "core/locations/frame_registers.hpp"

#include <bit>
#include <queue>

namespace symres::locations {

using x86::Flow;
using x86::Operation;
using Origin = FrameOffset::Origin;

FrameRegisters::FrameRegisters(const FlowGraph& graph, Callees& callees, bool has_frame_pointer)
    : graph_(graph),
      callees_(callees),
      cpu_(callees.cpu()),
      sp_(static_cast<uint8_t>(cpu_.dwarf_number_of(Register::sp))),
      bp_(static_cast<uint8_t>(cpu_.dwarf_number_of(Register::bp))),
      has_frame_pointer_(has_frame_pointer) {
  for (uint32_t node = graph.entry(); cpu_ == kX86 && has_frame_pointer && node != kNoIndex;) {
    const FlowGraph::Node& each = graph.nodes()[node];
    if (each.effects.writes(bp_) || each.target != kNoIndex) break;
    if (each.is_call()) prologue_helper_ = node;
    node = each.is_call() ? kNoIndex : each.next;
  }
  analyse_from_entry();
  if (cpu_ == kX86 && !has_frame_pointer) refine_by_guessing();
  find_body_values();
  analyse_handlers();
}

void FrameRegisters::analyse_from_entry() {
  states_.assign(graph_.nodes().size(), {});
  has_conflict_ = false;
  State first;
  first.values[sp_] = {Origin::entry};
  if (graph_.entry() != kNoIndex) propagate(graph_.entry(), first);
}

// An x86 function that is called through a pointer may or may not pop its arguments. A guess is kept only
// where the stack balances with it at every join and at a return that follows.
void FrameRegisters::refine_by_guessing() {
  const auto is_lost = [&](const State& state) { return state.is_reached && !state.values[sp_]; };
  const bool had_conflict = has_conflict_;
  if (!had_conflict && std::ranges::none_of(states_, is_lost)) return;
  std::vector<State> proven = std::move(states_);
  guesses_ = true;
  analyse_from_entry();
  guesses_ = false;

  std::vector<bool> returns(states_.size());
  for (bool changed = !has_conflict_; std::exchange(changed, false);) {
    for (auto node = static_cast<uint32_t>(states_.size()); node-- > 0;) {
      const x86::Effects& effects = graph_.nodes()[node].effects;
      if (returns[node] || !states_[node].values[sp_]) continue;
      bool reaches = effects.instruction.flow == Flow::ret;
      graph_.for_each_successor(node, [&](uint32_t next) { reaches = reaches || returns[next]; });
      if (reaches) returns[node] = changed = true;
    }
  }
  for (size_t node = 0; node < states_.size(); ++node) {
    if (returns[node]) continue;
    states_[node] = proven[node];
    // The stack does not balance even without guesses, so some call does what we do not know.
    if (had_conflict && has_conflict_ && node != graph_.entry()) states_[node].values = {};
  }
}

void FrameRegisters::find_body_values() {
  const auto nodes = graph_.nodes();
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    // A constant that is pushed is an argument, or is popped at once.
    const bool follows_push = node > 0 && nodes[node - 1].effects.operation == Operation::push &&
                              nodes[node - 1].effects.source == x86::kNoRegister;
    for (uint8_t number = 0; number < kTracked; ++number) {
      const FrameOffset value = states_[node].values[number];
      FrameOffset& body = body_[number];
      const bool is_deeper =
          number == sp_ && !follows_push && value.origin == body.origin && value.distance < body.distance;
      const bool is_realigned =
          node > 0 && node - 1 == realignment_.node && number == nodes[node - 1].effects.target;
      if (!body || is_deeper || is_realigned) body = value;
    }
  }
}

void FrameRegisters::analyse_handlers() {
  for (State& state : states_) state.is_final = state.is_reached;
  is_in_handler_ = true;
  for (const uint32_t handler : graph_.handlers()) {
    State first;
    if (!graph_.is_funclet(handler)) {
      if (has_frame_pointer_) first.values[bp_] = body_[bp_];
      if (cpu_ == kX64 && !has_frame_pointer_) first.values[sp_] = body_[sp_];
    }
    propagate(handler, first);
  }
}

void FrameRegisters::propagate(uint32_t first, const State& state) {
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> pending;
  if (merge(states_[first], state)) pending.push(first);
  while (!pending.empty()) {
    const uint32_t node = pending.top();
    while (!pending.empty() && pending.top() == node) pending.pop();
    const State result = after(node);
    graph_.for_each_successor(node, [&](uint32_t next) {
      if (merge(states_[next], result)) pending.push(next);
    });
  }
}

bool FrameRegisters::merge(State& into, const State& from) {
  if (into.is_final) return false;
  if (!into.is_reached) {
    into = from;
    return into.is_reached = true;
  }
  has_conflict_ |= into.values[sp_] && from.values[sp_] && into.values[sp_] != from.values[sp_];
  bool changed = false;
  for (uint8_t number = 0; number < kTracked; ++number) {
    if (!into.values[number] || into.values[number] == from.values[number]) continue;
    into.values[number] = {};
    changed = true;
  }
  return changed;
}

// Returns what an instruction leaves in its target register.
FrameOffset FrameRegisters::result_of(uint32_t node) {
  const x86::Effects& effects = graph_.nodes()[node].effects;
  if (effects.width != cpu_.word_size) return {};
  const FrameOffset old = value_at(node, effects.target);
  switch (effects.operation) {
    case Operation::move:
      return value_at(node, effects.source);
    case Operation::load_address:
      if (effects.memory.is_indexed) return {};
      return value_at(node, effects.memory.base) + effects.memory.displacement;
    case Operation::add_immediate:
      return old + effects.immediate;
    case Operation::subtract_register: {
      if (node < 2 || !graph_.nodes()[node - 1].is_stack_probe) return {};
      const x86::Effects& size = graph_.nodes()[node - 2].effects;
      const bool is_fixed = size.operation == Operation::move_immediate && size.target == effects.source;
      return is_fixed ? old + -int64_t{size.immediate} : FrameOffset();
    }
    case Operation::and_immediate: {
      const auto alignment = static_cast<uint64_t>(-int64_t{effects.immediate});
      if (old.origin != Origin::entry || !std::has_single_bit(alignment) || alignment > UINT16_MAX ||
          (effects.target != sp_ && (effects.target != bp_ || !has_frame_pointer_)) ||
          (realignment_.node != kNoIndex && realignment_.node != node))
        return {};
      realignment_ = {node, old, static_cast<uint16_t>(alignment)};
      return {Origin::realigned};
    }
    default:
      return {};
  }
}

FrameRegisters::State FrameRegisters::after(uint32_t node) {
  const x86::Effects& effects = graph_.nodes()[node].effects;
  const State& before = states_[node];
  State state = before;
  const auto word = static_cast<int32_t>(cpu_.word_size);
  for (uint8_t number = 0; number < kTracked; ++number) {
    if (effects.writes(number)) state.values[number] = {};
  }
  if (effects.target < kTracked) state.values[effects.target] = result_of(node);

  // A funclet makes its frame pointer from what the exception dispatcher gives it.
  const uint8_t from = effects.operation == Operation::load_address ? effects.memory.base : effects.source;
  const bool is_from_dispatcher =
      cpu_ == kX64
          ? from == cpu_.dwarf_number_of(Register::dx) &&
                (effects.operation == Operation::load_address || effects.operation == Operation::move)
          : is_in_handler_ && effects.operation == Operation::add_immediate;
  if (has_frame_pointer_ && effects.target == bp_ && !state.values[bp_] && is_from_dispatcher)
    state.values[bp_] = is_in_handler_ ? body_[bp_] : FrameOffset{Origin::parent};

  if (effects.operation == Operation::push) {
    state.values[sp_] = before.values[sp_] + -word;
    const auto saved = cpu_.register_numbered(effects.source);
    const bool is_save = saved && cpu_.preserves(*saved, CallingConvention::windows) &&
                         ((before.saved_or_written >> effects.source) & 1) == 0;
    state.pushed_arguments = is_save ? 0 : state.pushed_arguments + word;
    if (is_save) state.saved_or_written |= uint64_t{1} << effects.source;
  }
  state.saved_or_written |= effects.written;
  if (effects.operation == Operation::pop && effects.target != sp_)
    state.values[sp_] = before.values[sp_] + word;
  if (effects.operation == Operation::leave) state.values[sp_] = before.values[bp_] + word;
  if (effects.instruction.flow == Flow::call) apply_call(node, state);
  if (effects.instruction.flow == Flow::ret && before.values[sp_])
    has_conflict_ |= before.values[sp_] != FrameOffset{Origin::entry};
  return state;
}

void FrameRegisters::apply_call(uint32_t node, State& state) {
  const FlowGraph::Node& call = graph_.nodes()[node];
  const FrameOffset sp = states_[node].values[sp_];
  state.pushed_arguments = 0;
  for (uint8_t number = 0; number < kTracked && !call.is_stack_probe; ++number) {
    const auto name = cpu_.register_numbered(number);
    if (name && !cpu_.preserves(*name, CallingConvention::windows)) state.values[number] = {};
  }
  state.values[sp_] = sp;
  if (cpu_ == kX64) return;

  const auto& target = call.effects.instruction.target;
  std::optional<int32_t> popped = target ? callees_.of({*target}).popped : std::nullopt;
  // With a frame pointer nothing would notice a helper that moves the stack pointer, as alloca's does.
  if (call.is_stack_probe || has_frame_pointer_) popped.reset();
  if (!popped && guesses_) popped = guess_popped(node);
  state.values[sp_] = popped ? sp + *popped : FrameOffset();
  if (node == prologue_helper_) state.values[bp_] = {Origin::entry, -4};
  // The matching helper restores the frame pointer just before the return.
  if (prologue_helper_ != kNoIndex && call.next != kNoIndex &&
      graph_.nodes()[call.next].effects.instruction.flow == Flow::ret)
    state.values[bp_] = {};
}

int32_t FrameRegisters::guess_popped(uint32_t node) const {
  const auto nodes = graph_.nodes();
  if (nodes[node].is_stack_probe) return -nodes[node - 1].effects.immediate;
  // A caller that pops the arguments itself does so before it uses the stack again.
  for (uint32_t next = nodes[node].next; next != kNoIndex; next = nodes[next].next) {
    const x86::Effects& effects = nodes[next].effects;
    if (effects.operation == Operation::add_immediate && effects.target == sp_) {
      if (effects.immediate < 0)
        return states_[node].pushed_arguments == 0 ? -effects.immediate : states_[node].pushed_arguments;
      // The epilogue's own addition leaves only saved registers, and says nothing about the call.
      if (effects.immediate == states_[node].pushed_arguments) return 0;
    }
    if (effects.writes(sp_) || effects.instruction.flow != Flow::next) break;
  }
  return states_[node].pushed_arguments;
}

ValuePlace FrameRegisters::place_of(FrameOffset slot, uint32_t node) const {
  const Values& values = states_[node].values;
  if (!slot || (values[sp_].origin == slot.origin && slot.distance < values[sp_].distance)) return {};
  // These keep their values in a caller's frame.
  const std::array bases = {has_frame_pointer_ ? bp_ : sp_, sp_,
                            static_cast<uint8_t>(cpu_.dwarf_number_of(Register::bx)),
                            static_cast<uint8_t>(cpu_.dwarf_number_of(Register::si))};
  for (const uint8_t base : bases) {
    const FrameOffset offset = slot + -int64_t{values[base].distance};
    if (offset && values[base].origin == slot.origin)
      return {.kind = ValuePlace::Kind::in_memory, .base = base, .offset = offset.distance};
  }
  const FrameOffset unaligned = realignment_.from + -int64_t{values[bp_].distance};
  if (slot.origin != Origin::realigned || values[bp_].origin != Origin::entry || !unaligned ||
      values[sp_].origin == Origin::entry)
    return {};
  return {ValuePlace::Kind::in_memory, bp_, realignment_.alignment, unaligned.distance, slot.distance};
}

}  // namespace symres::locations
