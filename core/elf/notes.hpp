#pragma once

#include "core/elf/headers.hpp"

namespace symres::elf {

struct Note {
  std::string_view owner;
  uint32_t type = 0;
  Bytes description;
};

// Parses the notes of a section or segment. It stops at the first note that is cut short.
std::vector<Note> read_notes(Bytes notes, bool little_endian, uint64_t alignment = 4);

// Reads the build-id from note sections or PT_NOTE, as far as `file` holds them.
Identity read_identity(const Headers& headers, Bytes file);

// Reads the build-id in a file of bare notes, such as /sys/kernel/notes, of either byte order.
Identity identity_of_raw_notes(Bytes file);

// Reads the SystemTap probes in `notes`. `base_section` is where .stapsdt.base is now: prelinking moves it
// and not the notes.
std::vector<Probe> read_probes(Bytes notes, const Architecture& architecture,
                               std::optional<LinkAddress> base_section);

}  // namespace symres::elf
