#pragma once

#include "core/model/range_map.hpp"
#include "core/pe/headers.hpp"

namespace symres::pe {

// Holds what an ARM64EC or ARM64X image says about its two kinds of code. It is empty for any other image.
struct HybridCode {
  RangeMap<Machine> machines;
  Directory extra_functions;  // The exception table of the machine that the header does not name
};

HybridCode read_hybrid_code(const Image& image, const Headers& headers);

}  // namespace symres::pe
