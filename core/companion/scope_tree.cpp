#include "core/companion/scope_tree.hpp"

#include <map>
#include <ranges>

namespace symres::companion {

void extend(std::vector<OffsetRange>& ranges, OffsetRange next) {
  if (!ranges.empty() && ranges.back().end == next.begin) {
    ranges.back().end = next.end;
  } else {
    ranges.push_back(next);
  }
}

// A node's code is its own and that of all its children, so nodes nest by construction.
std::vector<ScopeNode> build_scope_tree(std::span<const RangeMap<uint32_t>::Entry> innermost,
                                        std::span<const Scope> scopes, const LocalsFinder& locals_of) {
  std::vector<ScopeNode> nodes;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> node_of;  // By parent, scope and block
  std::vector<uint32_t> chain;
  std::vector<uint32_t> path;
  const auto enter = [&](uint32_t scope, uint32_t block) {
    const uint32_t parent = path.empty() ? kNoIndex : path.back();
    const auto [known, added] =
        node_of.try_emplace({parent, scope, block}, static_cast<uint32_t>(nodes.size()));
    if (added) nodes.push_back({scope, block});
    if (added && parent != kNoIndex) nodes[parent].children.push_back(known->second);
    path.push_back(known->second);
  };
  for (const auto& [range, last_scope] : innermost) {
    chain.clear();
    for (uint32_t scope = last_scope; scope != kNoIndex; scope = scopes[scope].parent) chain.push_back(scope);
    for (OffsetRange piece = range; !piece.empty(); piece = {piece.end, range.end}) {
      path.clear();
      for (const uint32_t scope : chain | std::views::reverse) {
        enter(scope, kNoIndex);
        const LocalScope* locals = locals_of(scope);
        uint32_t open = kNoIndex;
        for (uint32_t number = 0; locals != nullptr && number < locals->blocks.size(); ++number) {
          const LexicalBlock& block = locals->blocks[number];
          if (block.parent != open || !block.range.overlaps(piece)) continue;
          const bool is_inside = block.range.contains(piece.begin);
          piece.end = std::min(piece.end, is_inside ? block.range.end : block.range.begin);
          if (is_inside) enter(scope, open = number);
        }
      }
      for (const uint32_t node : path) extend(nodes[node].code, piece);
    }
  }
  return nodes;
}

}  // namespace symres::companion
