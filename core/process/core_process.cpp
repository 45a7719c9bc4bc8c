#include "core/process/core_process.hpp"

#include <llvm/BinaryFormat/ELF.h>

#include <map>

#include "core/elf/notes.hpp"
#include "core/process/maps.hpp"

namespace symres {

namespace abi = llvm::ELF;

Result<std::unique_ptr<CoreProcess>> CoreProcess::open(const std::string& path, const Warn& warn) {
  const auto file = Blob::map(path);
  if (!file) return fail("{}: {}", path, file.error().message);
  if (!elf::has_magic(file->bytes())) return fail("{}: it is not an ELF core dump", path);
  auto headers = elf::read_headers(file->bytes());
  if (!headers) return fail("{}: {}", path, headers.error().message);
  if (headers->type != abi::ET_CORE) return fail("{}: it is a program or library, not a core dump", path);
  if (headers->expected_file_size > file->bytes().size()) {
    warn(fmt::format("{}: it is truncated: it has {} bytes of at least {}", path, file->bytes().size(),
                     headers->expected_file_size));
  }
  auto core = std::make_unique<CoreProcess>(*file, std::move(*headers));
  if (std::ranges::none_of(core->mappings_, &Mapping::is_file))
    return fail("{}: it does not list its mapped files", path);
  return core;
}

CoreProcess::CoreProcess(Blob file, elf::Headers headers)
    : file_(std::move(file)), headers_(std::move(headers)) {
  const Architecture& architecture = headers_.architecture;
  const unsigned word = architecture.address_size;
  std::optional<RuntimeAddress> vdso;
  for (const elf::Segment& segment : headers_.segments) {
    if (segment.is_loaded()) memory_.push_back(segment);
    if (segment.type != abi::PT_NOTE) continue;
    const Bytes notes = file_.bytes().slice(segment.file_offset.value, segment.file_size);
    for (const elf::Note& note : elf::read_notes(notes, architecture.little_endian)) {
      if (note.owner != "CORE") continue;
      if (note.type == abi::NT_FILE) read_file_note(note.description);
      for (uint64_t at = 0; note.type == abi::NT_AUXV && at < note.description.size();
           at += uint64_t{2} * word) {
        constexpr uint64_t kVdsoAddress = 33;  // AT_SYSINFO_EHDR
        if (note.description.integer(at, word, architecture.little_endian) != kVdsoAddress) continue;
        vdso = {note.description.integer(at + word, word, architecture.little_endian)};
      }
    }
  }
  std::ranges::sort(memory_, {}, &elf::Segment::address);
  add_anonymous_segments(vdso);
}

// A count and a page size, then each mapping's start, end and file page, then the paths.
void CoreProcess::read_file_note(Bytes note) {
  const unsigned width = headers_.architecture.address_size;
  const auto word = [&](uint64_t index) {
    return note.integer(index * width, width, headers_.architecture.little_endian);
  };
  const uint64_t count = std::min(word(0), note.size() / width / 3);
  Bytes paths = note.slice((2 + (3 * count)) * width);
  for (uint64_t i = 0; i < count; ++i) {
    Mapping mapping{.range = {{word(2 + (3 * i))}, {word(3 + (3 * i))}},
                    .file_offset = {word(4 + (3 * i)) * word(1)}};
    const std::string_view path = paths.c_string(0);
    paths = paths.slice(path.size() + 1);
    read_mapped_path(path, mapping);
    if (!mapping.range.empty()) mappings_.push_back(std::move(mapping));
  }
}

void CoreProcess::add_anonymous_segments(std::optional<RuntimeAddress> vdso) {
  std::map<RuntimeAddress, Mapping> by_start;
  for (Mapping& mapping : mappings_) by_start.emplace(mapping.range.begin, std::move(mapping));
  for (const elf::Segment& segment : memory_) {
    const auto range = RuntimeRange::of_size({segment.address.value}, segment.memory_size);
    Mapping& mapping = by_start.try_emplace(range.begin, Mapping{.range = range}).first->second;
    mapping.executable = segment.executable;
    if (range.begin == vdso) mapping.path = "[vdso]";
  }
  mappings_.clear();
  for (auto& [start, mapping] : by_start) mappings_.push_back(std::move(mapping));
}

std::string CoreProcess::read(RuntimeAddress address, uint64_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const LinkAddress at{address.value + bytes.size()};
    const auto after = std::ranges::upper_bound(memory_, at, {}, &elf::Segment::address);
    if (after == memory_.begin()) break;
    const elf::Segment& segment = *(after - 1);
    const Bytes piece = file_.bytes()
                            .slice(segment.file_offset.value, segment.file_size)
                            .slice(at - segment.address, size - bytes.size());
    if (piece.empty()) break;
    bytes += piece.text();
  }
  return bytes;
}

}  // namespace symres
