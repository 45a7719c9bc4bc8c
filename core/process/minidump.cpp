#include "core/process/minidump.hpp"

#include <llvm/BinaryFormat/Minidump.h>

#include "core/process/maps.hpp"
#include "core/process/register_records.hpp"

namespace symres {
namespace {

namespace md = llvm::minidump;
using Stream = MinidumpFile::Stream;

struct ThreadName {
  llvm::support::ulittle32_t thread;
  llvm::support::ulittle64_t name;
};

// The machine in the dump's system information is the writer's, so each record speaks for itself.
Result<Registers> registers_in(Bytes context) {
  if (context.empty()) return fail("the dump has no registers for it");
  auto registers = context.size() >= kX64ContextSize ? read_windows_context(context, kX64) : std::nullopt;
  if (!registers) registers = read_windows_context(context, kX86);
  if (!registers) return fail("the dump has no x86 or x86-64 registers for it");
  return *registers;
}

}  // namespace

Result<std::unique_ptr<Minidump>> Minidump::open(const Blob& file, const Warn& warn) {
  auto streams = MinidumpFile::open(file);
  if (!streams) return failure_of(streams);
  auto dump = std::make_unique<Minidump>(std::move(*streams));
  dump->read_modules();
  dump->read_memory();
  dump->find_contexts();
  if (dump->file_.expected_size() > file.bytes().size())
    warn(
        describe_truncation(file.bytes().size(), dump->file_.expected_size(), "memory, modules and threads"));
  return dump;
}

void Minidump::read_modules() {
  for (const auto& record : file_.records_in<md::Module>(Stream::modules)) {
    DumpedModule module{.path = file_.string_at(record.ModuleNameRVA),
                        .range = RuntimeRange::of_size({record.BaseOfImage}, record.SizeOfImage),
                        .format = system_.is_windows ? Format::pe : Format::elf,
                        .checksum = record.Checksum};
    const Bytes codeview = file_.part(record.CvRecord.RVA, record.CvRecord.DataSize);
    if (codeview.starts_with("RSDS") && codeview.holds(4, 20)) {
      module.identity = Identity::from_guid(codeview.slice(4, 16).text(), codeview.u32(20));
      if (system_.is_windows) module.pdb_path = codeview.c_string(24);
    }
    // Breakpad and Crashpad record an ELF build-id under this signature. Old ones cut it to a GUID instead.
    if (codeview.starts_with("LEpB")) {
      module.format = Format::elf;
      module.identity = Identity::from_build_id(codeview.slice(4).text());
    } else if (system_.is_windows) {
      module.identity.code_id = Identity::pe_code_id(record.TimeDateStamp, record.SizeOfImage);
      module.identity.time_stamp = record.TimeDateStamp;
    } else {
      module.identity.build_id.clear();
    }
    modules_.push_back(std::move(module));
  }
}

void Minidump::read_memory() {
  std::vector<MemoryPieces::Piece> pieces;
  const auto add = [&](const md::MemoryDescriptor& range) {
    if (range.Memory.RVA != 0)
      pieces.push_back({{range.StartOfMemoryRange}, file_.part(range.Memory.RVA, range.Memory.DataSize)});
  };
  for (const auto& thread : file_.records_in<md::Thread>(Stream::threads)) add(thread.Stack);
  for (const auto& range : file_.records_in<md::MemoryDescriptor>(Stream::memory)) add(range);
  // Wine lists the code around a fault even if it could not read it, and leaves zeros there.
  if (const auto crash = file_.stream(Stream::exception).record<md::ExceptionStream>(0)) {
    std::erase_if(pieces, [&](const MemoryPieces::Piece& piece) {
      const auto& [start, bytes] = piece;
      return RuntimeRange::of_size(start, bytes.size()).contains({crash->ExceptionRecord.ExceptionAddress}) &&
             bytes.text().find_first_not_of('\0') == std::string_view::npos;
    });
  }
  // The stream holds a count, where the contents start, then the ranges, whose contents follow one another.
  const Bytes whole = file_.stream(Stream::whole_memory);
  uint64_t offset = whole.u64(8);
  const auto first_of_whole = std::ssize(pieces);
  for (uint64_t i = 0; i < whole.u64(0) && whole.holds((i + 1) * 16, 16); ++i) {
    const uint64_t size = whole.u64(((i + 1) * 16) + 8);
    pieces.push_back({{whole.u64((i + 1) * 16)}, file_.part(offset, size)});
    offset += size;
  }
  // These are preferred to a second copy of a stack, so that neighbours in memory are neighbours in the file.
  std::ranges::rotate(pieces, pieces.begin() + first_of_whole);
  memory_ = MemoryPieces(pieces);
}

Result<std::vector<Mapping>> Minidump::mappings() {
  constexpr uint32_t kExecutable = 0xf0;
  const Bytes list = file_.stream(Stream::memory_info);
  const uint64_t stride = std::max<uint64_t>(list.u32(4), sizeof(md::MemoryInfo));
  std::vector<Mapping> mappings = parse_proc_maps(file_.stream(Stream::linux_maps).text());
  for (uint64_t at = list.u32(0); const auto info = list.record<md::MemoryInfo>(at); at += stride) {
    mappings.push_back(
        {.range = RuntimeRange::of_size({info->BaseAddress}, info->RegionSize),
         .executable =
             (static_cast<uint32_t>(static_cast<md::MemoryProtection>(info->Protect)) & kExecutable) != 0});
  }
  std::ranges::sort(mappings, {}, [](const Mapping& mapping) { return mapping.range.begin; });
  return mappings;
}

// The stream holds the sizes of its header, of a descriptor, of the system's own descriptor and of an entry,
// then a count and the size of some padding. Each table has both descriptors, its entries, and padding.
std::vector<GeneratedTable> Minidump::recorded_tables() {
  constexpr uint64_t kDescriptorSize = 32;
  constexpr uint64_t kX64EntrySize = 12;
  const Bytes stream = file_.stream(Stream::function_tables);
  std::vector<GeneratedTable> tables;
  if (stream.u32(4) < kDescriptorSize || stream.u32(12) != kX64EntrySize) return tables;
  Bytes rest = stream.slice(uint64_t{stream.u32(0)} + stream.u32(20));
  while (tables.size() < stream.u32(16) && rest.holds(0, kDescriptorSize)) {
    const uint64_t descriptors = uint64_t{stream.u32(4)} + stream.u32(8);
    const Bytes entries = rest.slice(descriptors, rest.u32(24) * kX64EntrySize);
    tables.push_back(
        {{{rest.u64(0)}, {rest.u64(8)}}, {rest.u64(16)}, entries.size() / kX64EntrySize, {}, entries});
    rest = rest.slice(descriptors + entries.size() + rest.u32(28));
  }
  return tables;
}

std::string Minidump::read(RuntimeAddress address, uint64_t size) {
  std::string bytes = memory_.read(address, size);
  while (constants_ && bytes.size() < size) {
    const RuntimeAddress at = address + bytes.size();
    const std::string constant = constants_(at, std::min(size - bytes.size(), memory_.gap_at(at)));
    if (constant.empty()) break;
    bytes += constant;
    bytes += memory_.read(address + bytes.size(), size - bytes.size());
  }
  return bytes;
}

void Minidump::find_contexts() {
  for (const auto& record : file_.records_in<md::Thread>(Stream::threads))
    contexts_[record.ThreadId] = file_.bytes().slice(record.Context.RVA, record.Context.DataSize);
  // The crashed thread's own record shows it writing the dump, or waiting for that.
  if (const auto crash = file_.stream(Stream::exception).record<md::ExceptionStream>(0)) {
    const Bytes context = file_.part(crash->ThreadContext.RVA, crash->ThreadContext.DataSize);
    const auto registers = registers_in(context);
    if (!registers) {
      // A stack from the thread's own record would put the crash in the wrong place.
      const auto own = registers_in(context_of(crash->ThreadId));
      if (crash->ThreadContext.DataSize != 0 && own &&
          own->pc().value != crash->ExceptionRecord.ExceptionAddress)
        contexts_.erase(crash->ThreadId);
      return;
    }
    // Wine records the exception's registers for the thread that writes the dump, whichever that is.
    std::erase_if(contexts_, [&](const auto& entry) {
      const auto own = registers_in(entry.second);
      return own && own->sp() == registers->sp();
    });
    contexts_[crash->ThreadId] = context;
  }
}

Bytes Minidump::context_of(uint64_t thread) const {
  return contexts_.contains(thread) ? contexts_.at(thread) : Bytes();
}

Result<std::vector<Thread>> Minidump::threads(bool /*all*/) {
  std::map<uint32_t, uint64_t> names;
  for (const auto& entry : file_.records_in<ThreadName>(Stream::thread_names))
    names[entry.thread] = entry.name;
  const auto id_field = system_.is_windows ? &Thread::windows_id : &Thread::id;
  const auto thread_with = [&](uint32_t id) {
    Thread thread{.name = file_.string_at(names[id]), .registers = registers_in(context_of(id))};
    thread.*id_field = id;
    return thread;
  };
  std::vector<Thread> threads;
  for (const auto& record : file_.records_in<md::Thread>(Stream::threads)) {
    threads.push_back(thread_with(record.ThreadId));
    if (system_.is_windows) threads.back().teb = {record.EnvironmentBlock};
  }
  if (const auto crash = file_.stream(Stream::exception).record<md::ExceptionStream>(0)) {
    auto crashed = std::ranges::find(threads, std::optional<uint64_t>(crash->ThreadId), id_field);
    if (crashed == threads.end()) crashed = threads.insert(crashed, thread_with(crash->ThreadId));
    (system_.is_windows ? crashed->exception : crashed->signal) = crash->ExceptionRecord.ExceptionCode;
    std::rotate(threads.begin(), crashed, crashed + 1);
  }
  if (threads.empty()) return fail("the dump lists no thread");
  return threads;
}

}  // namespace symres
