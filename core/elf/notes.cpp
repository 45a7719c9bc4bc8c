#include "core/elf/notes.hpp"

#include <llvm/BinaryFormat/ELF.h>

namespace symres::elf {
namespace {

namespace abi = llvm::ELF;

Identity build_id_in(Bytes notes, bool little_endian, uint64_t alignment) {
  for (const Note& note : read_notes(notes, little_endian, alignment)) {
    if (note.owner == "GNU" && note.type == abi::NT_GNU_BUILD_ID) {
      return Identity::from_build_id(note.description.text());
    }
  }
  return {};
}

}  // namespace

std::vector<Note> read_notes(Bytes notes, bool little_endian, uint64_t alignment) {
  constexpr uint64_t kHeaderSize = 12;
  const uint64_t padding = alignment == 8 ? 8 : 4;
  std::vector<Note> found;
  while (notes.holds(0, kHeaderSize)) {
    const uint64_t owner_size = notes.integer(0, 4, little_endian);
    const uint64_t size = notes.integer(4, 4, little_endian);
    const uint64_t start = align_up(kHeaderSize + owner_size, padding);
    if (!notes.holds(start, size)) break;
    const auto type = static_cast<uint32_t>(notes.integer(8, 4, little_endian));
    if (owner_size != 0)
      found.push_back({notes.padded_string(kHeaderSize, owner_size), type, notes.slice(start, size)});
    notes = notes.slice(align_up(start + size, padding));
  }
  return found;
}

Identity read_identity(const Headers& headers, Bytes file) {
  const bool little_endian = headers.architecture.little_endian;
  Identity identity;
  for (const Section& section : headers.sections) {
    if (section.type != abi::SHT_NOTE || !identity.build_id.empty()) continue;
    identity = build_id_in(section.contents, little_endian, section.alignment);
  }
  for (const Segment& segment : headers.segments) {
    if (segment.type != abi::PT_NOTE || !identity.build_id.empty()) continue;
    const Bytes notes = file.slice(segment.file_offset.value, segment.file_size);
    identity = build_id_in(notes, little_endian, segment.alignment);
    // Some linkers put notes of both alignments into one segment.
    if (identity.build_id.empty()) identity = build_id_in(notes, little_endian, 4);
  }
  return identity;
}

Identity identity_of_raw_notes(Bytes file) {
  constexpr uint32_t kLongestOwner = 255;
  const bool little_endian = file.u32(0) <= kLongestOwner;
  return file.integer(0, 4, little_endian) <= kLongestOwner ? build_id_in(file, little_endian, 4)
                                                            : Identity();
}

std::vector<Probe> read_probes(Bytes notes, const Architecture& architecture,
                               std::optional<LinkAddress> base_section) {
  constexpr uint32_t kProbeNote = 3;
  const uint64_t word = architecture.address_size;
  std::vector<Probe> probes;
  for (const Note& note : read_notes(notes, architecture.little_endian)) {
    if (note.owner != "stapsdt" || note.type != kProbeNote) continue;
    const auto address = [&](uint64_t index) {
      return LinkAddress{
          note.description.integer(index * word, architecture.address_size, architecture.little_endian)};
    };
    const uint64_t shift = base_section ? *base_section - address(1) : 0;
    const Bytes strings = note.description.slice(3 * word);
    const std::string_view provider = strings.c_string(0);
    const std::string_view name = strings.c_string(provider.size() + 1);
    probes.push_back({.provider = std::string(provider),
                      .name = std::string(name),
                      .address = address(0) + shift,
                      .semaphore = address(2).value == 0 ? LinkAddress() : address(2) + shift,
                      .arguments = std::string(strings.c_string(provider.size() + name.size() + 2))});
  }
  return probes;
}

}  // namespace symres::elf
