#pragma once

#include "core/model/image.hpp"

namespace symres {

struct Verdict {
  Agreement agreement = Agreement::cannot_tell;
  std::string why;
};

// Whether `candidate` holds the debug information of `image`. Ids decide; without them the
// debuglink's checksum (if `named_by_link`), then the code itself, then the layout.
Verdict verify_debug_file(const Image& image, const Image& candidate, bool named_by_link);

// What `candidate` calls the first byte of `image`. Prelinking moves an image and not its debug file.
LinkAddress base_in_debug_file(const Image& image, const Image& candidate);

}  // namespace symres
