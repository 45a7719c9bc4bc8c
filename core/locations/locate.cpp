#include "core/locations/locate.hpp"

#include <algorithm>
#include <map>

#include "core/base/limits.hpp"
#include "core/locations/merges.hpp"
#include "core/locations/pieces.hpp"
#include "core/locations/stack_slots.hpp"

namespace symres::locations {
namespace {

using ClaimKind = LocationClaim::Kind;

bool is_in_memory(const LocationClaim& claim) {
  return claim.kind == ClaimKind::in_memory || claim.kind == ClaimKind::in_frame;
}

class Locator {
 public:
  Locator(const FunctionClaims& function, Callees& callees)
      : function_(function),
        cpu_(callees.cpu()),
        graph_(function.parts, function.entry, callees),
        merges_(graph_) {
    for (const FlowGraph::Node& node : graph_.nodes()) {
      if (node.is_call() && !node.is_stack_probe) calls_.push_back({node.start + 1, node.end()});
    }
    const auto in_memory =
        static_cast<uint64_t>(std::ranges::count_if(function.variables, [](const VariableClaims& each) {
          return std::ranges::any_of(each.claims, is_in_memory);
        }));
    is_past_limit_ = in_memory * graph_.nodes().size() > limits::kMostSlotChecks;
    if (graph_.entry() == kNoIndex || is_past_limit_ || (in_memory == 0 && function.is_optimised)) return;
    registers_.emplace(graph_, callees, function.has_frame_pointer);
    slots_.emplace(function, graph_, *registers_, cpu_);
  }

  LocatedFunction run() {
    LocatedFunction result{.prologue_end = function_.entry, .is_past_limit = is_past_limit_};
    for (const VariableClaims& variable : function_.variables) result.variables.push_back(locate(variable));
    if (graph_.entry() != kNoIndex) result.prologue_end = find_prologue_end(result.variables);
    return result;
  }

 private:
  [[nodiscard]] bool survives_calls(uint8_t number) const {
    if (const auto name = cpu_.register_numbered(number))
      return name == Register::sp || cpu_.preserves(*name, CallingConvention::windows);
    return number >= cpu_.vectors.first_dwarf_number + cpu_.vectors.first_preserved_by_windows;
  }

  // A debugger looks a caller up inside its call instruction. By then a volatile register is gone.
  void add_outside_calls(ProvenPlace proven, std::vector<ProvenPlace>& places) const {
    const OffsetRange whole = proven.range;
    if (!survives_calls(proven.place.base)) {
      const auto has_ended = [&](OffsetRange call) { return call.end <= whole.begin; };
      for (auto call = std::ranges::partition_point(calls_, has_ended);
           call != calls_.end() && call->begin < whole.end; ++call) {
        places.push_back(proven);
        places.back().range.end = call->begin;
        proven.range.begin = call->end;
      }
    }
    places.push_back(proven);
  }

  void add_in_register(ProvenPlace proven, std::span<const uint32_t> unproven,
                       std::vector<ProvenPlace>& places) const {
    const auto nodes = graph_.nodes();
    const ModuleOffset end = proven.range.end;
    for (auto node = std::ranges::lower_bound(unproven, graph_.node_from(proven.range.begin));
         node != unproven.end() && nodes[*node].start < end; ++node) {
      proven.range.end = nodes[*node].start;
      if (proven.range.begin < proven.range.end) add_outside_calls(proven, places);
      proven.range.begin = nodes[*node].end();
    }
    proven.range.end = end;
    if (proven.range.begin < end) add_outside_calls(proven, places);
  }

  void add_in_slot(ProvenPlace proven, FrameOffset slot, const std::vector<bool>& is_stale,
                   std::vector<ProvenPlace>& places) const {
    const auto nodes = graph_.nodes();
    const OffsetRange whole = proven.range;
    const bool holds_address = proven.place.holds_address;
    const size_t first = places.size();
    for (uint32_t node = graph_.node_from(whole.begin); node < nodes.size() && nodes[node].start < whole.end;
         ++node) {
      proven.place = registers_->place_of(slot, node);
      if (proven.place == ValuePlace() || (!is_stale.empty() && is_stale[node])) continue;
      proven.place.holds_address = holds_address;
      proven.range = {nodes[node].start, nodes[node].end()};
      if (places.size() > first && places.back().range.end == proven.range.begin &&
          places.back().place == proven.place) {
        places.back().range.end = proven.range.end;
      } else {
        places.push_back(proven);
      }
    }
  }

  [[nodiscard]] storage::Ranges locate(const VariableClaims& variable) const {
    std::vector<Piece> enregistered;
    for (const LocationClaim& claim : variable.claims) {
      if (claim.piece_size != 0) enregistered.emplace_back(claim.piece_offset, claim.piece_size);
    }
    std::ranges::sort(enregistered);
    enregistered.erase(std::ranges::unique(enregistered).begin(), enregistered.end());

    std::vector<ProvenPlace> places;
    std::map<std::tuple<FrameOffset::Origin, int32_t, bool>, std::vector<bool>> stale_by_slot;
    std::map<uint8_t, std::vector<uint32_t>> unproven_by_register;
    for (const LocationClaim& claim : variable.claims) {
      const bool holds_address = variable.is_passed_by_pointer && claim.piece_size == 0;
      if (claim.is_doubtful || (holds_address && !enregistered.empty())) continue;
      ProvenPlace proven{
          claim.range,        {.base = claim.base, .offset = claim.offset, .holds_address = holds_address},
          claim.piece_offset, claim.piece_size,
          rank_of(claim),     claim.is_home};
      if (const FrameOffset slot = slots_ ? slots_->slot_of(claim) : FrameOffset()) {
        // Anywhere but where the caller's pointer is kept, the slot could hold the pointer or a copy.
        if (holds_address && (slot.origin != FrameOffset::Origin::entry || slot.distance <= 0)) continue;
        const auto [stale, added] = stale_by_slot.try_emplace({slot.origin, slot.distance, claim.is_home});
        if (added) stale->second = slots_->find_stale(variable, claim);
        add_in_slot(proven, slot, stale->second, places);
      } else if (claim.kind == ClaimKind::in_memory && slots_ && !holds_address) {
        proven.place.kind = ValuePlace::Kind::in_memory;
        add_outside_calls(proven, places);
      } else if (!is_in_memory(claim)) {
        proven.place.kind = claim.kind == ClaimKind::in_register ? ValuePlace::Kind::in_register
                                                                 : ValuePlace::Kind::in_second_byte;
        const auto [unproven, added] = unproven_by_register.try_emplace(claim.base);
        if (added) unproven->second = merges_.find_unproven(variable, claim.base);
        add_in_register(proven, unproven->second, places);
      }
    }
    return combine(std::move(places), std::max(variable.size, 1U), enregistered);
  }

  [[nodiscard]] uint8_t rank_of(const LocationClaim& claim) const {
    if (is_in_memory(claim)) return claim.is_home ? 1 : 2;
    return survives_calls(claim.base) ? 4 : 3;
  }

  // The place must be passed exactly once in each call, so it lies before the first branch or jump target.
  [[nodiscard]] ModuleOffset find_prologue_end(const std::vector<storage::Ranges>& variables) const {
    const auto nodes = graph_.nodes();
    const auto readable_at = [&](ModuleOffset at) {
      size_t count = 0;
      for (size_t i = 0; i < variables.size(); ++i) {
        const VariableClaims& variable = function_.variables[i];
        if (variable.is_parameter && variable.inline_depth == 0 &&
            std::ranges::any_of(variables[i],
                                [&](const LocatedRange& each) { return each.range.contains(at); }))
          ++count;
      }
      return count;
    };
    // Unoptimised code has one stop that users expect: the first statement.
    const auto is_statement = [&](ModuleOffset at) {
      return !function_.is_optimised && at > function_.entry && at >= function_.body_start &&
             std::ranges::binary_search(function_.line_starts, at);
    };
    constexpr int kLongestPrologue = 256;
    ModuleOffset best = function_.entry;
    std::pair<size_t, bool> best_score;
    uint32_t node = graph_.entry();
    for (int count = 0; count < kLongestPrologue; ++count) {
      const ModuleOffset at = nodes[node].start;
      if (const std::pair score(readable_at(at), is_statement(at)); score > best_score) {
        best = at;
        best_score = score;
      }
      const FlowGraph::Node& last = nodes[node];
      node = last.next;
      if (best_score.second || node == kNoIndex || last.target != kNoIndex || nodes[node].is_jump_target ||
          (function_.is_optimised && last.is_call() && !last.is_stack_probe))
        break;
    }
    return best;
  }

  const FunctionClaims& function_;
  const Cpu& cpu_;
  FlowGraph graph_;
  Merges merges_;
  std::vector<OffsetRange> calls_;  // Each without its first byte
  bool is_past_limit_ = false;
  std::optional<FrameRegisters> registers_;
  std::optional<StackSlots> slots_;
};

}  // namespace

LocatedFunction locate(const FunctionClaims& function, Callees& callees) {
  return Locator(function, callees).run();
}

}  // namespace symres::locations
