#pragma once

#include "core/pe/pe_image.hpp"

namespace symres::pe {

// Function bounds from the exception directory of an x64, ARM64 or ARM image.
void claim_pdata_bounds(const PeImage& image, SymbolClaims& claims);

// Whether an x64 image has an entry of exactly this range. Other images cannot tell.
Agreement has_pdata_entry(const Image& image, OffsetRange range);

}  // namespace symres::pe
