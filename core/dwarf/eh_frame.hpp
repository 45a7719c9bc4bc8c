#pragma once

#include "core/model/image.hpp"

namespace symres::dwarf {

// Function bounds from the records of .eh_frame, in an ELF or a MinGW x86 PE.
void claim_eh_frame_bounds(const Image& image, SymbolClaims& claims);

}  // namespace symres::dwarf
