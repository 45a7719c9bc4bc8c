#pragma once

#include "core/model/image.hpp"
#include "core/process/process.hpp"

namespace symres::wine {

// Whether the memory at `base` shows that the process loaded another build than this PE file.
//
// Wine maps a PE's header from its file but copies most sections. After the file is overwritten in place, the
// header in memory is therefore the new file's, and only the sections can tell.
bool differs_from_memory(const Image& image, Process& process, RuntimeAddress base);

}  // namespace symres::wine
