#include "core/process/minidump.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/BinaryFormat/Minidump.h>
#include <llvm/Support/ConvertUTF.h>

#include "core/process/register_records.hpp"

// The dump is parsed here because llvm::object::MinidumpFile refuses a whole dump if any stream is cut off.
namespace symres {
namespace {

namespace md = llvm::minidump;

constexpr uint32_t type_of(md::StreamType type) { return static_cast<uint32_t>(type); }
constexpr uint32_t kThreadNames = 24;

// Reads a list: a count, then the records. Some writers pad the count to eight bytes.
template <typename Record>
std::vector<Record> records_in(Bytes list) {
  const uint64_t count = list.u32(0);
  const uint64_t first = list.size() == 8 + (count * sizeof(Record)) ? 8 : 4;
  std::vector<Record> records;
  while (const auto record = list.record<Record>(first + (records.size() * sizeof(Record)))) {
    if (records.size() == count) break;
    records.push_back(*record);
  }
  return records;
}

struct ThreadName {
  llvm::support::ulittle32_t thread;
  llvm::support::ulittle64_t name;
};

}  // namespace

Result<std::unique_ptr<Minidump>> Minidump::open(const Blob& file, const Warn& warn) {
  auto dump = std::make_unique<Minidump>(file);
  if (const auto read = dump->read_directory(); !read) return failure_of(read);
  dump->read_modules();
  dump->read_memory();
  // Wine ends a dump with the crashed thread's registers, which no stream counts as its own.
  if (const auto crash = dump->stream(type_of(md::StreamType::Exception)).record<md::ExceptionStream>(0))
    dump->part(crash->ThreadContext.RVA, crash->ThreadContext.DataSize);
  if (dump->expected_size_ > file.bytes().size())
    warn(describe_truncation(file.bytes().size(), dump->expected_size_, "memory, modules and threads"));
  return dump;
}

Bytes Minidump::part(uint64_t offset, uint64_t size) {
  if (size != 0)
    expected_size_ = std::max(expected_size_, Range<FileOffset>::of_size({offset}, size).end.value);
  return file_.bytes().slice(offset, size);
}

Bytes Minidump::stream(uint32_t type) const { return streams_.contains(type) ? streams_.at(type) : Bytes(); }

Result<void> Minidump::read_directory() {
  const auto header = file_.bytes().record<md::Header>(0);
  if (!header) return fail("it is truncated inside its minidump header");
  const Bytes directory = part(header->StreamDirectoryRVA, header->NumberOfStreams * sizeof(md::Directory));
  for (uint64_t at = 0; const auto entry = directory.record<md::Directory>(at); at += sizeof(md::Directory)) {
    if (entry->Type != md::StreamType::Unused)
      streams_.emplace(type_of(entry->Type), part(entry->Location.RVA, entry->Location.DataSize));
  }
  if (streams_.empty()) return fail("it is a minidump without any stream: truncated, or never finished");
  return {};
}

std::string Minidump::string_at(uint64_t offset) const {
  constexpr uint32_t kLongestPath = 0x10000;
  const uint32_t size = file_.bytes().u32(offset);
  if (offset == 0 || size > kLongestPath || !file_.bytes().holds(offset + 4, size)) return {};
  std::vector<llvm::UTF16> units;
  for (uint64_t at = 0; at + 2 <= size && file_.bytes().u16(offset + 4 + at) != 0; at += 2)
    units.push_back(file_.bytes().u16(offset + 4 + at));
  std::string text;
  llvm::convertUTF16ToUTF8String(llvm::ArrayRef<llvm::UTF16>(units), text);
  return text;
}

void Minidump::read_modules() {
  for (const auto& record : records_in<md::Module>(stream(type_of(md::StreamType::ModuleList)))) {
    DumpedModule module{.path = string_at(record.ModuleNameRVA),
                        .range = RuntimeRange::of_size({record.BaseOfImage}, record.SizeOfImage),
                        .checksum = record.Checksum};
    const Bytes codeview = part(record.CvRecord.RVA, record.CvRecord.DataSize);
    if (codeview.starts_with("RSDS") && codeview.holds(4, 20)) {
      module.identity = Identity::from_guid(codeview.slice(4, 16).text(), codeview.u32(20));
      module.pdb_path = codeview.c_string(24);
    }
    // Breakpad and Crashpad record an ELF build-id under this signature.
    if (codeview.starts_with("LEpB")) {
      module.identity = Identity::from_build_id(codeview.slice(4).text());
    } else {
      module.identity.code_id = Identity::pe_code_id(record.TimeDateStamp, record.SizeOfImage);
    }
    modules_.push_back(std::move(module));
  }
}

void Minidump::read_memory() {
  std::vector<MemoryPieces::Piece> pieces;
  const auto add = [&](const md::MemoryDescriptor& range) {
    if (range.Memory.RVA != 0)
      pieces.push_back({{range.StartOfMemoryRange}, part(range.Memory.RVA, range.Memory.DataSize)});
  };
  for (const auto& thread : records_in<md::Thread>(stream(type_of(md::StreamType::ThreadList))))
    add(thread.Stack);
  for (const auto& range : records_in<md::MemoryDescriptor>(stream(type_of(md::StreamType::MemoryList))))
    add(range);
  // The stream holds a count, where the contents start, then the ranges, whose contents follow one another.
  const Bytes whole = stream(type_of(md::StreamType::Memory64List));
  uint64_t offset = whole.u64(8);
  for (uint64_t i = 0; i < whole.u64(0) && whole.holds((i + 1) * 16, 16); ++i) {
    const uint64_t size = whole.u64(((i + 1) * 16) + 8);
    pieces.push_back({{whole.u64((i + 1) * 16)}, part(offset, size)});
    offset += size;
  }
  memory_ = MemoryPieces(pieces);
}

Result<std::vector<Mapping>> Minidump::mappings() {
  constexpr uint32_t kExecutable = 0xf0;
  const Bytes list = stream(type_of(md::StreamType::MemoryInfoList));
  const uint64_t stride = std::max<uint64_t>(list.u32(4), sizeof(md::MemoryInfo));
  std::vector<Mapping> mappings;
  for (uint64_t at = list.u32(0); const auto info = list.record<md::MemoryInfo>(at); at += stride) {
    mappings.push_back(
        {.range = RuntimeRange::of_size({info->BaseAddress}, info->RegionSize),
         .executable =
             (static_cast<uint32_t>(static_cast<md::MemoryProtection>(info->Protect)) & kExecutable) != 0});
  }
  std::ranges::sort(mappings, {}, [](const Mapping& mapping) { return mapping.range.begin; });
  return mappings;
}

Result<std::vector<Thread>> Minidump::threads(bool /*all*/) {
  // The machine in the dump's system information is the writer's, so each record speaks for itself.
  const auto registers_at = [&](md::LocationDescriptor place) -> Result<Registers> {
    constexpr uint32_t kX64ContextSize = 0x4d0;
    if (place.DataSize == 0) return fail("the dump has no registers for it");
    const Bytes record = file_.bytes().slice(place.RVA, place.DataSize);
    auto registers = place.DataSize >= kX64ContextSize ? read_windows_context(record, kX64) : std::nullopt;
    if (!registers) registers = read_windows_context(record, kX86);
    if (!registers) return fail("the dump has no x86 or x86-64 registers for it");
    return *registers;
  };
  std::map<uint32_t, uint64_t> names;
  for (const auto& entry : records_in<ThreadName>(stream(kThreadNames))) names[entry.thread] = entry.name;
  std::vector<Thread> threads;
  for (const auto& record : records_in<md::Thread>(stream(type_of(md::StreamType::ThreadList)))) {
    threads.push_back({.windows_id = record.ThreadId,
                       .name = string_at(names[record.ThreadId]),
                       .registers = registers_at(record.Context),
                       .teb = RuntimeAddress{record.EnvironmentBlock}});
  }
  if (const auto crash = stream(type_of(md::StreamType::Exception)).record<md::ExceptionStream>(0)) {
    const std::optional<uint64_t> id = crash->ThreadId;
    auto crashed = std::ranges::find(threads, id, &Thread::windows_id);
    if (crashed == threads.end()) crashed = threads.insert(crashed, {.windows_id = id});
    crashed->exception = crash->ExceptionRecord.ExceptionCode;
    // The thread's own record shows it writing the dump, or waiting for that.
    if (auto registers = registers_at(crash->ThreadContext)) crashed->registers = std::move(registers);
    std::rotate(threads.begin(), crashed, crashed + 1);
  }
  if (threads.empty()) return fail("the dump lists no thread");
  return threads;
}

}  // namespace symres
