#pragma once

#include "core/pe/headers.hpp"

namespace symres::pe {

// Returns whether the file is a compiler's object file, whose sections have no addresses yet.
bool is_unlinked(const Headers& headers);

ImageBase find_image_base(const Headers& headers, Bytes file);

}  // namespace symres::pe
