#pragma once

#include "core/model/image.hpp"

namespace symres {

// Says whether a candidate is an image's debug file, and why.
struct Verdict {
  Agreement agreement = Agreement::cannot_tell;
  std::string why;
};

// Decides whether `candidate` holds the debug information of `image`. Ids decide; without them it compares
// the debuglink's checksum (if `named_by_link`), then the code itself, then the layout.
Verdict verify_debug_file(const Image& image, const Image& candidate, bool named_by_link);

// Returns the link address that `candidate` gives to the first byte of `image`. The two can differ, since
// prelinking moves an image and not its debug file.
LinkAddress base_in_debug_file(const Image& image, const Image& candidate);

}  // namespace symres
