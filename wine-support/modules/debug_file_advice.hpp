#pragma once

#include "core/model/image.hpp"

namespace symres::wine {

// Returns what the user can do to get debug information for an image that has none.
std::string debug_file_advice(const Image& image);

}  // namespace symres::wine
