#pragma once

#include <vector>

#include "core/model/image.hpp"

namespace symres::elf {

struct PltStub {
  LinkAddress start;
  uint64_t size = 0;
  uint64_t slot = 0;           // The link address of the GOT slot that it jumps through
  bool from_got_base = false;  // On i386 `slot` can be a distance from the GOT instead
  uint64_t thumb_size = 0;     // How many of its first bytes are Thumb code
};

// Decodes stubs wherever they stand in `code`: their sizes vary by linker, by option and within
// one table. Code that only looks like a stub is told apart later, by having no relocation.
void decode_plt(Machine machine, Bytes code, LinkAddress address, std::vector<PltStub>& stubs);

}  // namespace symres::elf
