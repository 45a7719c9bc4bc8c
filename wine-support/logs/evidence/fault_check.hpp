#pragma once

#include "wine-support/logs/evidence/clues.hpp"

namespace symres::wine {

// Checks whether the image's instruction at `offset` can have raised the fault, given that the module was
// loaded at `base`.
Finding check_fault(const FaultState& fault, const Image& image, ModuleOffset offset, RuntimeAddress base);

}  // namespace symres::wine
