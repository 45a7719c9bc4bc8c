#pragma once

#include "core/elf/headers.hpp"

namespace symres::elf {

// Returns whether a section is compressed: by SHF_COMPRESSED, as an older .zdebug section, or as
// MiniDebugInfo's .gnu_debugdata.
bool is_compressed(const Section& section);
Result<Blob> decompress(const Section& section, const Architecture& architecture);

}  // namespace symres::elf
