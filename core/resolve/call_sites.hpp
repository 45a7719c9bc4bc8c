#pragma once

#include "core/model/image.hpp"

namespace symres {

// Returns whether a call instruction ends just before `offset`, as one does before every return address. It
// cannot tell if the image lacks the code or the machine is unknown.
Agreement follows_call(const Image& image, ModuleOffset offset);

// Says where a call goes, as far as the instruction itself says.
struct CallTarget {
  std::optional<ModuleOffset> code;  // The target of a direct call, past any thunk that only jumps on
  // Holds the slot of a call or thunk that takes its target from memory, such as an import's.
  std::optional<ModuleOffset> slot;
};

// Returns the target of the call that ends just before `offset`.
CallTarget call_target(const Image& image, ModuleOffset offset);

// Follows the jump that an incremental linker puts in place of a function.
ModuleOffset past_jump_thunk(const Image& image, ModuleOffset start);

}  // namespace symres
