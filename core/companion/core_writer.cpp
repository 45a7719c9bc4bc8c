#include "core/companion/core_writer.hpp"

#include "core/base/byte_writer.hpp"
#include "core/companion/elf_records.hpp"
#include "core/elf/headers.hpp"
#include "core/process/core_process.hpp"
#include "core/process/register_records.hpp"

namespace symres::companion {
namespace {

using Pieces = std::vector<MemoryPieces::Piece>;

struct Segment {
  RuntimeAddress address;
  Bytes bytes;
  bool is_copied = true;  // Otherwise it lies in the dump, which follows the core
};

constexpr std::string_view kTooLargeFor32Bits =
    "a core of a 32-bit process cannot refer to more than 4 GiB; `symres bt -c` reads the dump";

void add_note(std::string_view owner, uint32_t type, std::string_view body, ByteWriter& notes) {
  notes.u32(owner.size() + 1).u32(body.size()).u32(type).c_string(owner).pad_to(4).raw(body).pad_to(4);
}

void add_process_note(const Minidump& dump, bool is_x64, ByteWriter& notes) {
  constexpr size_t kNameSize = 16;
  constexpr size_t kCommandSize = 80;
  const std::string name = masked_name(dump.modules().empty() ? "" : base_name(dump.modules().front().path));
  ByteWriter info;
  info.zeros(is_x64 ? 24 : 12).u32(std::max<uint64_t>(dump.system().process_id.value_or(1), 1)).zeros(12);
  for (const size_t size : {kNameSize, kCommandSize}) {
    const std::string_view cut = std::string_view(name).substr(0, size - 1);
    info.raw(cut).zeros(size - cut.size());
  }
  add_note("CORE", abi::NT_PRPSINFO, info.bytes(), notes);
}

void add_thread_notes(const Thread& thread, Bytes context, uint32_t signal, const Cpu& cpu,
                      ByteWriter& notes) {
  const bool is_x64 = cpu == kX64;
  ByteWriter status;
  status.u32(signal)
      .zeros(8)
      .u16(signal)
      .zeros(is_x64 ? 18 : 10)
      .u32(*thread.windows_id)
      .zeros(is_x64 ? 76 : 44);
  status.raw(linux_registers_of(thread, context, cpu)).zeros(cpu.word_size);
  add_note("CORE", abi::NT_PRSTATUS, status.bytes(), notes);
  if (const Bytes vectors = vector_registers_in(context); !vectors.empty())
    add_note(is_x64 ? "CORE" : "LINUX", is_x64 ? uint32_t{abi::NT_FPREGSET} : abi::NT_PRXFPREG,
             vectors.text(), notes);
}

// Lists the pieces as mappings of the dump's file, in pages of one byte. With such a list, GDB also stops
// looking for missing memory in symbol files.
void add_file_note(const Pieces& pieces, Bytes file, const CoreContents& contents, ByteWriter& notes) {
  const unsigned word = contents.cpu->word_size;
  ByteWriter list;
  list.integer(pieces.size(), word).integer(1, word);
  for (const auto& [address, bytes] : pieces)
    list.integer(address.value, word)
        .integer(address.value + bytes.size(), word)
        .integer(bytes.data() - file.data(), word);
  for (size_t i = 0; i < pieces.size(); ++i) list.c_string(contents.dump_path);
  add_note("CORE", abi::NT_FILE, list.bytes(), notes);
}

// LLDB puts an expression's own variables into the first range that has no segment, and from then on reads
// them in place of the memory that is missing there. This returns the ranges to claim so that it uses the
// middle of the largest gap, which no pointer of the program comes near.
std::vector<RuntimeRange> gaps_to_claim(const std::vector<Segment>& segments, const Cpu& cpu) {
  std::vector<RuntimeRange> gaps;
  RuntimeAddress covered;
  for (const auto& [address, bytes, is_copied] : segments) {
    if (covered < address) gaps.push_back({covered, address});
    covered = std::max(covered, address + bytes.size());
  }
  gaps.push_back({covered, {cpu.wrap(UINT64_MAX)}});
  const auto largest = std::ranges::max_element(gaps, {}, &RuntimeRange::size);
  largest->end = largest->begin + (largest->size() / 2);
  gaps.erase(std::next(largest), gaps.end());
  return gaps;
}

template <typename Elf>
std::string core_header(size_t segments) {
  auto header = file_header<Elf>(abi::ET_CORE, Elf::Is64Bits, std::min(segments, elf::kManySegments));
  if (segments < elf::kManySegments) return std::string(bytes_of(header));
  typename Elf::Shdr first = {};
  put(first.sh_size, 1);
  put(first.sh_info, segments);
  put(header.e_shnum, 1);
  put(header.e_shoff, sizeof header);
  put(header.e_phoff, sizeof header + sizeof first);
  return std::string(bytes_of(header)).append(bytes_of(first));
}

// LLDB reads a value from one stretch of the file, and takes zeros for what lies beyond that. A run of pieces
// without gaps therefore stays in `appended` only if it is such a stretch there, and it ends with a whole
// word.
std::vector<Segment> segments_for_lldb(const Pieces& pieces, Bytes appended) {
  constexpr uint64_t kWord = 8;
  const auto has_gap = [](const auto& a, const auto& b) { return a.address + a.bytes.size() != b.address; };
  const auto is_apart = [](const auto& a, const auto& b) {
    return a.bytes.data() + a.bytes.size() != b.bytes.data();
  };
  std::vector<Segment> segments;
  for (auto first = pieces.begin(); first != pieces.end();) {
    const auto last = std::min(std::adjacent_find(first, pieces.end(), has_gap), std::prev(pieces.end()));
    const bool is_copied = std::less()(first->bytes.data(), appended.data()) ||
                           !std::less()(first->bytes.data(), appended.data() + appended.size()) ||
                           std::adjacent_find(first, last + 1, is_apart) != last + 1;
    RuntimeAddress end = last->address + last->bytes.size();
    if (end - first->address >= 2 * kWord) end = end - (end.value % kWord);
    for (; first <= last; ++first) {
      if (first->address < end)
        segments.push_back({first->address, first->bytes.slice(0, end - first->address), is_copied});
    }
  }
  return segments;
}

template <typename Elf>
Result<FileParts> assemble(std::string notes, const std::vector<Segment>& pieces,
                           const std::vector<RuntimeRange>& empty_ranges, Bytes appended) {
  constexpr uint64_t kLargestPage = 0x10000;
  const size_t segments = 1 + pieces.size() + empty_ranges.size();
  FileParts file;
  ByteWriter headers;
  headers.raw(core_header<Elf>(segments));
  uint64_t offset = headers.size() + (segments * sizeof(typename Elf::Phdr));
  uint64_t end = offset + notes.size();
  for (const Segment& piece : pieces) end += piece.is_copied ? piece.bytes.size() : 0;
  if (!appended.empty()) end = align_up(end, kLargestPage);
  if (!Elf::Is64Bits && end + appended.size() > UINT32_MAX) return fail(kTooLargeFor32Bits);
  file.runs = {""};
  const auto add_segment = [&](uint32_t type, RuntimeRange range, std::string_view bytes,
                               bool is_copied = true) {
    typename Elf::Phdr segment = {};
    put(segment.p_type, type);
    put(segment.p_flags, bytes.empty() ? abi::PF_R : abi::PF_R | abi::PF_X);
    put(segment.p_offset, is_copied ? std::exchange(offset, offset + bytes.size())
                                    : end + static_cast<uint64_t>(bytes.data() - appended.text().data()));
    put(segment.p_vaddr, range.begin.value);
    put(segment.p_filesz, bytes.size());
    put(segment.p_memsz, range.size());
    put(segment.p_align, type == abi::PT_LOAD ? 1 : 4);
    headers.raw(bytes_of(segment));
    if (is_copied && !bytes.empty()) file.runs.push_back(bytes);
  };
  add_segment(abi::PT_NOTE, {}, file.owned.keep(std::move(notes)));
  for (const auto& [address, bytes, is_copied] : pieces)
    add_segment(abi::PT_LOAD, RuntimeRange::of_size(address, bytes.size()), bytes.text(), is_copied);
  for (const RuntimeRange range : empty_ranges) add_segment(abi::PT_LOAD, range, "");
  file.runs.front() = file.owned.keep(headers.take());
  file.runs.push_back(file.owned.keep(std::string(end - offset, '\0')));
  return file;
}

}  // namespace

Result<FileParts> write_core(Minidump& dump, const CoreContents& contents) {
  const Cpu& cpu = *contents.cpu;
  auto threads = dump.threads(true);
  if (!threads) return failure_of(threads);
  std::erase_if(*threads, [](const Thread& thread) { return !thread.registers; });
  if (threads->empty()) return fail("it has no thread with x86 or x86-64 registers");
  ByteWriter notes;
  add_process_note(dump, cpu == kX64, notes);
  for (const Thread& thread : *threads)
    add_thread_notes(thread, dump.context_of(*thread.windows_id),
                     &thread == &threads->front() ? contents.signal : 0, cpu, notes);
  add_note(kOriginNoteOwner, 1, contents.dump_path, notes);

  const auto is_out_of_reach = [&](const MemoryPieces::Piece& piece) {
    const uint64_t end = piece.address.value + piece.bytes.size();
    return cpu.wrap(end) != end;
  };
  Pieces own = dump.own_memory().pieces();
  Pieces pieces = contents.constants;
  std::erase_if(own, is_out_of_reach);
  std::erase_if(pieces, is_out_of_reach);
  const Bytes file = dump.file().bytes();
  const Bytes appended = contents.memory == DumpMemory::appended ? file : Bytes();
  const bool is_listed = contents.memory == DumpMemory::listed;
  if (!is_listed) pieces.insert(pieces.end(), own.begin(), own.end());
  std::ranges::sort(pieces, {}, &MemoryPieces::Piece::address);
  std::vector<Segment> segments;
  std::vector<RuntimeRange>
      gaps;  // GDB gets none, since it would read zeros from a segment without contents.
  if (is_listed) {
    if (cpu != kX64 && file.size() > UINT32_MAX) return fail(kTooLargeFor32Bits);
    // The list must not be empty, so it has the dump's first byte at an address that no program uses.
    if (own.empty()) own.push_back({{cpu.wrap(UINT64_MAX) - 1}, file.slice(0, 1)});
    add_file_note(own, file, contents, notes);
    for (const auto& [address, bytes] : pieces) segments.push_back({address, bytes});
  } else {
    segments = segments_for_lldb(pieces, appended);
    gaps = gaps_to_claim(segments, cpu);
  }
  return cpu == kX64 ? assemble<Elf64>(notes.take(), segments, gaps, appended)
                     : assemble<Elf32>(notes.take(), segments, gaps, appended);
}

}  // namespace symres::companion
