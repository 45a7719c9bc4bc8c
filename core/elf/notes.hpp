#pragma once

#include "core/elf/headers.hpp"

namespace symres::elf {

struct Note {
  std::string_view owner;
  uint32_t type = 0;
  Bytes description;
};

// Stops at the first note that is not whole.
std::vector<Note> read_notes(Bytes notes, bool little_endian, uint64_t alignment = 4);

// The build-id from note sections or PT_NOTE, as far as `file` holds them.
Identity read_identity(const Headers& headers, Bytes file);

// The build-id in a file of bare notes, such as /sys/kernel/notes, of either byte order.
Identity identity_of_raw_notes(Bytes file);

// `base_section` is where .stapsdt.base is now: prelinking moves it and not the notes.
std::vector<Probe> read_probes(Bytes notes, const Architecture& architecture,
                               std::optional<LinkAddress> base_section);

}  // namespace symres::elf
