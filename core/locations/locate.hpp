#pragma once

#include "core/locations/claims.hpp"
#include "core/locations/flow_graph.hpp"

namespace symres::locations {

struct LocatedFunction {
  std::vector<storage::Ranges> variables;  // In the order of the claims
  ModuleOffset prologue_end;               // The first place at which the arguments can be read
  bool is_past_limit = false;              // It is too large to check, so it has no stack variables
};

// Checks the claims against the function's code, and returns where each variable is.
LocatedFunction locate(const FunctionClaims& function, Callees& callees);

}  // namespace symres::locations
