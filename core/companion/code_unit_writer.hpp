#pragma once

#include "core/companion/variable_writer.hpp"

namespace symres::companion {

// Holds what is known of a unit beyond its functions and lines, and the writers for it.
struct UnitVariables {
  const UnitDeclarations& declarations;
  TypeWriter& types;
  VariableWriter& variables;
};

// Writes one unit of any debug format: its functions, inlined calls and lines, and its variables if there are
// any. `holds` says which offsets belong to it, since several units can claim code that the linker folded.
// Returns the unit's source files.
std::vector<std::string> write_code_unit(UnitOutput& out, const FlattenedUnit& unit,
                                         const std::function<bool(ModuleOffset)>& holds,
                                         const UnitVariables* variables);

}  // namespace symres::companion
