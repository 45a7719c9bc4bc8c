#pragma once

#include "core/model/declarations.hpp"

// A PDB lists a function's parameters twice, in its signature and among its variables, and the lists differ.
namespace symres::pdb {

// Returns whether a variable of type `declared` can be the parameter that the signature gives type
// `expected`.
bool may_be_parameter(TypeSource& types, TypeId declared, TypeId expected);

enum class Passing : uint8_t { by_value, by_pointer, unknown };
// Returns how x86-64 code passes an argument of this type.
Passing passing_of(TypeSource& types, TypeId type);

// Puts a function's parameters first and in the signature's order, and adds those that are missing. A class
// that the compiler describes as a reference, because it is passed so, gets its own type back.
void match_signature(TypeSource& types, LocalScope& scope);

// Settles variables that one scope has under the same name, since optimisers merge the blocks of a function.
void settle_namesakes(LocalScope& scope);

}  // namespace symres::pdb
