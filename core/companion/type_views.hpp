#pragma once

#include "core/companion/options.hpp"
#include "core/cpu/cpu.hpp"
#include "core/model/types.hpp"

// Debuggers on Linux apply its ABI to every type. Where Microsoft's differs, they are given a view of the
// type for which their rules come to the right answer.
namespace symres::companion {

enum class TypeView : uint8_t {
  plain,
  // LLDB cannot follow a table of virtual bases. It gets them at fixed offsets in an object that is known to
  // be complete, and gets a base without them.
  complete_object,
  base_part,
  // It stands for the class's pointer to its table of virtual bases, from which the plugin shows them.
  base_table_pointer,
  // GDB looks for members through `this` only if no typedef lies between the pointer and the class.
  this_pointer,
  // These are for what a function returns.
  returned_in_memory,
  returned_in_integer_register,
  unreadable,
};

// Returns the view in which the debugger finds what a function of this signature returns.
TypeView view_of_result(TypeSource& types, const Type& signature, const Cpu& cpu, DwarfReader reader);

// Returns whether Windows passes and returns a plain structure of this size in integer registers.
constexpr bool fits_registers(uint64_t size) { return size == 1 || size == 2 || size == 4 || size == 8; }

}  // namespace symres::companion
