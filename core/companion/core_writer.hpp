#pragma once

#include "core/companion/elf_writer.hpp"
#include "core/process/minidump.hpp"

namespace symres::companion {

// Says where a core's reader finds the minidump's own memory.
enum class DumpMemory : uint8_t {
  copied,    // In the core
  listed,    // In the dump's file, which the core lists as mapped. GDB follows such a list.
  appended,  // In the dump's file, which has to follow the core. The core ends at a page boundary.
};

// Says what a core is to hold besides a minidump's threads.
struct CoreContents {
  const Cpu* cpu = &kX64;
  std::string dump_path;
  DumpMemory memory = DumpMemory::copied;
  std::vector<MemoryPieces::Piece> constants;  // They must not overlap the dump's memory
  uint32_t signal = 0;                         // Of the first thread
};

// Writes a Linux core that stands for a minidump of Windows code. The result refers to the bytes of both
// arguments.
Result<FileParts> write_core(Minidump& dump, const CoreContents& contents);

}  // namespace symres::companion
