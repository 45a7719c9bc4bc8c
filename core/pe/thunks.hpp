#pragma once

#include <functional>

#include "core/pe/pe_image.hpp"

namespace symres::pe {

struct Thunk {
  OffsetRange range;
  ModuleOffset slot;
};

// Finds, in all code sections, the linker's thunks that jump through an import slot.
std::vector<Thunk> find_jump_thunks(const PeImage& image, const std::function<bool(ModuleOffset)>& is_slot,
                                    std::optional<OffsetRange> window);

// Finds the code that a delay-import slot points at until its first call.
std::optional<Thunk> find_delay_load_thunk(const PeImage& image, ModuleOffset slot);

}  // namespace symres::pe
