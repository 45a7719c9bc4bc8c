#pragma once

#include "core/pe/pe_image.hpp"

namespace symres::pe {

// Names import address slots `__imp_name`, and the thunks that jump through them `name@import`.
void claim_imports(const PeImage& image, SymbolClaims& claims);

}  // namespace symres::pe
