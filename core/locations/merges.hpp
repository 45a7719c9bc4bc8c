#pragma once

#include "core/locations/claims.hpp"
#include "core/locations/flow_graph.hpp"

namespace symres::locations {

// Where paths merge, MSVC can claim a register that holds the variable on only one of them. This class finds
// the instructions at which such a claim is wrong.
class Merges {
 public:
  explicit Merges(const FlowGraph& graph);

  // Returns in order the instructions at which a register that is claimed for the whole variable may not hold
  // it.
  [[nodiscard]] std::vector<uint32_t> find_unproven(const VariableClaims& variable, uint8_t number) const;

 private:
  [[nodiscard]] bool block_writes(uint32_t last, uint8_t number) const;

  const FlowGraph& graph_;
  std::vector<std::pair<uint32_t, uint32_t>>
      edges_;  // Each has a jump's target, and an instruction that leads there
};

}  // namespace symres::locations
