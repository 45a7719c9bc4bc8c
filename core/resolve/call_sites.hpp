#pragma once

#include "core/model/image.hpp"

namespace symres {

// Whether a call instruction ends just before `offset`, as one does before every return address.
// It cannot tell if the image lacks the code or the machine is unknown.
Agreement follows_call(const Image& image, ModuleOffset offset);

}  // namespace symres
