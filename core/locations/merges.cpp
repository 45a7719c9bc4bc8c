#include "core/locations/merges.hpp"

#include <algorithm>
#include <set>

#include "core/model/range_map.hpp"

namespace symres::locations {

Merges::Merges(const FlowGraph& graph) : graph_(graph) {
  const auto nodes = graph.nodes();
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    for (const uint32_t next : {nodes[node].next, nodes[node].target}) {
      if (next != kNoIndex && nodes[next].is_jump_target) edges_.emplace_back(next, node);
    }
  }
  std::ranges::sort(edges_);
}

// Returns whether the straight run of code that ends with `last` writes the register.
bool Merges::block_writes(uint32_t last, uint8_t number) const {
  const auto nodes = graph_.nodes();
  for (uint32_t node = last;; --node) {
    // A call's result is in a register that it does not list.
    if (nodes[node].effects.writes(number) || (nodes[node].is_call() && number == 0)) return true;
    if (node == 0 || nodes[node].is_jump_target || nodes[node - 1].next != node) return false;
  }
}

std::vector<uint32_t> Merges::find_unproven(const VariableClaims& variable, uint8_t number) const {
  std::vector<RangeMap<bool>::Entry> claimed_here;
  std::vector<RangeMap<bool>::Entry> claimed_elsewhere;
  for (const LocationClaim& claim : variable.claims) {
    if (claim.kind == LocationClaim::Kind::in_register && claim.piece_size == 0 && !claim.is_doubtful)
      (claim.base == number ? claimed_here : claimed_elsewhere).push_back({claim.range, true});
  }
  if (claimed_elsewhere.empty()) return {};
  const RangeMap<bool> here(std::move(claimed_here));
  const RangeMap<bool> elsewhere(std::move(claimed_elsewhere));
  const auto nodes = graph_.nodes();

  std::vector<uint32_t> due;
  for (const auto& [range, unused] : here.entries()) {
    for (auto edge = std::ranges::lower_bound(edges_, std::pair(graph_.node_from(range.begin), 0U));
         edge != edges_.end() && nodes[edge->first].start < range.end; ++edge) {
      const ModuleOffset from = nodes[edge->second].start;
      if (here.find(from) == nullptr && elsewhere.find(from) != nullptr &&
          !block_writes(edge->second, number))
        due.push_back(edge->first);
    }
  }
  std::set<uint32_t> unproven;
  while (!due.empty()) {
    const uint32_t node = due.back();
    due.pop_back();
    if (here.find(nodes[node].start) != nullptr && unproven.insert(node).second &&
        !nodes[node].effects.writes(number))
      graph_.for_each_successor(node, [&](uint32_t next) { due.push_back(next); });
  }
  return {unproven.begin(), unproven.end()};
}

}  // namespace symres::locations
