#pragma once

#include "core/elf/headers.hpp"

namespace symres::elf {

// SHF_COMPRESSED, the older .zdebug sections, and MiniDebugInfo's .gnu_debugdata.
bool is_compressed(const Section& section);
Result<Blob> decompress(const Section& section, const Architecture& architecture);

}  // namespace symres::elf
