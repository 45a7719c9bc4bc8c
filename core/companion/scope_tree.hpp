#pragma once

#include "core/model/declarations.hpp"

namespace symres::companion {

// Describes a function, a block or an inlined call within one contiguous part of a function.
struct ScopeNode {
  uint32_t scope = kNoIndex;  // In the unit
  uint32_t block = kNoIndex;  // In that scope's LocalScope, if the node is a block
  std::vector<OffsetRange> code;
  std::vector<uint32_t> children;
};

// Returns what a scope of the unit declares, or null if nothing is known.
using LocalsFinder = std::function<const LocalScope*(uint32_t scope)>;

// Nests the blocks and inlined calls of one part of a function by their code, since a PDB lists them side by
// side. `innermost` gives the innermost scope of each range of the part. The first node is the function's.
std::vector<ScopeNode> build_scope_tree(std::span<const RangeMap<uint32_t>::Entry> innermost,
                                        std::span<const Scope> scopes, const LocalsFinder& locals_of);

// Appends `next` to ranges that are in order, and joins it to the last if they touch.
void extend(std::vector<OffsetRange>& ranges, OffsetRange next);

}  // namespace symres::companion
