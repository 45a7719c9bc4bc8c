#pragma once

#include "core/locations/flow_graph.hpp"
#include "core/pdb/location_records.hpp"
#include "core/pdb/static_variables.hpp"

namespace symres::pdb {

// Holds what reading the variables of any function of a module needs.
struct LocalsContext {
  StaticVariables statics;
  locations::Callees& callees;
  // Returns what the "virtual frame" of the x86 function in a range of code stands for.
  std::function<std::optional<FrameBases::Base>(OffsetRange)> virtual_frame_of;
  bool is_clang = false;
};

// Reads what a function declares. The result has the function's own scope, and then one for each inline site.
std::vector<LocalScope> read_locals(const LocalsContext& context, const ModuleVisitor::Flattened& flattened);

}  // namespace symres::pdb
