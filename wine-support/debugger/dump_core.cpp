#include "wine-support/debugger/dump_core.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "core/companion/core_writer.hpp"
#include "wine-support/crash/exception_codes.hpp"
#include "wine-support/debugger/state_builder.hpp"
#include "wine-support/modules/image_constants.hpp"

namespace symres::wine {
namespace {

constexpr uint64_t kLargestCopy = uint64_t{64} << 20;

std::string path_of(int descriptor) { return fmt::format("/proc/{}/fd/{}", ::getpid(), descriptor); }

auto failure_to_make_core() {
  return fail("a core for the debugger could not be made: {}", system_error_text());
}

// A dump holds a player's data, so nothing of it is left on disk.
Result<int> keep_in_memory(std::span<const std::string_view> runs) {
  const int descriptor = ::memfd_create("symres-dump", 0);
  if (descriptor < 0 ||
      !std::ranges::all_of(runs, [&](std::string_view run) { return write_all(descriptor, run); }))
    return failure_to_make_core();
  return descriptor;
}

Result<DumpCore> leave_hole_for_dump(int core, const std::string& dump_path, uint64_t dump_size) {
  const int dump = ::open(dump_path.c_str(), O_RDONLY);  // NOLINT(android-cloexec-open): LLDB inherits it.
  if (dump < 0 || ::ftruncate(core, ::lseek(core, 0, SEEK_END) + static_cast<off_t>(dump_size)) != 0)
    return failure_to_make_core();
  return DumpCore{core, dump};
}

uint32_t signal_for(const std::optional<DumpedException>& exception) {
  constexpr uint32_t kIllegalInstruction = 0xc000001d;
  constexpr uint32_t kBreakpoint = 0x80000003;
  if (!exception || exception->code == kBreakpoint) return exception ? SIGTRAP : SIGSTOP;
  if (exception->code == kAccessViolation || exception->code == kStackOverflow) return SIGSEGV;
  if (exception->code == kDivideByZero) return SIGFPE;
  return exception->code == kIllegalInstruction ? SIGILL : SIGABRT;
}

// Returns the code and constants of the modules, except where the dump has its own copy.
std::vector<MemoryPieces::Piece> constants_of(const Target& target, StringPool& pool) {
  ImageConstants images(target.space);
  const std::vector<MemoryPieces::Piece> own = target.minidump()->own_memory().pieces();
  std::vector<MemoryPieces::Piece> pieces;
  for (const PlacedModule& placed : target.space.modules()) {
    const auto add = [&](RuntimeAddress begin, RuntimeAddress end) {
      if (begin >= end) return;
      for (auto& [start, bytes] : images.within(placed, {placed.offset_of(begin), placed.offset_of(end)}))
        pieces.push_back({placed.address_of(start), Bytes(pool.keep(std::move(bytes)))});
    };
    auto [done, end] = placed.description().range;
    for (const auto& [address, bytes] : own) {
      add(done, std::min(address, end));
      done = std::max(done, address + bytes.size());
    }
    add(done, end);
  }
  return pieces;
}

}  // namespace

std::string DumpCore::path() const { return path_of(descriptor); }

Result<DumpCore> core_for_minidump(const std::string& path, const Target& target, DebuggerKind debugger) {
  Minidump& dump = *target.minidump();
  if (!dump.system().is_windows)
    return fail("it is a dump of a program for {}, which only `symres bt -c` reads", dump.system().name);
  if (const auto& registers = target.threads.front().registers;
      registers && registers->cpu() == kX64 && process_cpu(target.space) != kX64)
    return fail(
        "its list of modules is cut off, so a debugger would take it for 32-bit; `symres bt -c` shows what "
        "is left");
  const Bytes file = dump.file().bytes();
  const bool is_plain_file = MinidumpFile::has_magic(Blob::map(path).value_or(Blob()).bytes());
  const Result<std::string> dump_path = is_plain_file ? Result<std::string>(real_path(path))
                                                      : keep_in_memory(std::array{file.text()}).map(path_of);
  if (!dump_path) return failure_of(dump_path);
  using enum companion::DumpMemory;
  const auto memory_for_lldb = file.size() > kLargestCopy ? appended : copied;
  StringPool pool;
  const companion::CoreContents contents{.cpu = &process_cpu(target.space),
                                         .dump_path = *dump_path,
                                         .memory = debugger == DebuggerKind::gdb ? listed : memory_for_lldb,
                                         .constants = constants_of(target, pool),
                                         .signal = signal_for(read_exception(dump.file(), 8))};
  const auto core = companion::write_core(dump, contents).and_then([](const companion::FileParts& parts) {
    return keep_in_memory(parts.runs);
  });
  if (!core) return failure_of(core);
  return contents.memory == appended ? leave_hole_for_dump(*core, *dump_path, file.size()) : DumpCore{*core};
}

}  // namespace symres::wine
