#pragma once

#include "core/pe/pe_image.hpp"

namespace symres::pe {

// Adds function bounds from the exception directory of an x64, ARM64 or ARM image.
void claim_pdata_bounds(const PeImage& image, SymbolClaims& claims);

// Returns whether an x64 image has a .pdata entry of exactly this range. For other images it cannot tell.
Agreement has_pdata_entry(const Image& image, OffsetRange range);

}  // namespace symres::pe
