#pragma once

#include "core/resolve/module.hpp"

// This header answers questions about a module's code that need both its instructions and the bounds of its
// functions.
namespace symres {

// Describes one contiguous part of a function.
struct FunctionPart {
  OffsetRange range;
  ModuleOffset entry;
  bool is_whole = true;  // False if the part may be longer than `range`
};

// Returns the part of a function that holds `offset`, or nothing if none is known.
std::optional<FunctionPart> function_at(Module& module, ModuleOffset offset);

// Returns whether an instruction starts at `offset`. It cannot tell outside a known function, or without its
// code.
Agreement starts_instruction(Module& module, ModuleOffset offset);

// Returns whether code that is entered at `start` may come to run the function at `goal` by jumps, or with
// `by_calls` also by calls. It is false only if every path has been followed.
bool may_reach(Module& module, ModuleOffset start, ModuleOffset goal, bool by_calls);

// Whether the function that holds `offset` surely has its return address on top of the stack there.
bool has_pushed_nothing(Module& module, ModuleOffset offset);

}  // namespace symres
