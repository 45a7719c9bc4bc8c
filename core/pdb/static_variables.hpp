#pragma once

#include "core/model/declarations.hpp"
#include "core/pdb/module_reader.hpp"
#include "core/pdb/type_reader.hpp"

namespace symres::pdb {

// Reads the records of variables that are not on the stack, and of constants and typedefs.
struct StaticVariables {
  const PdbContext& context;
  TypeReader& types;
  std::optional<uint32_t> module;

  // The two functions below return nothing for a record of another kind, or one that is of no use.
  [[nodiscard]] std::optional<Variable> variable_of(const Record& record) const;
  [[nodiscard]] std::optional<TypeAlias> alias_of(const Record& record) const;

  // Returns whether a debugger can show a value of the type.
  [[nodiscard]] bool is_usable(TypeId type) const;
};

// Returns where a record says that a variable, or a thread-local variable's initial value, is.
std::optional<ModuleOffset> data_address(const PdbContext& context, const Record& record);

}  // namespace symres::pdb
