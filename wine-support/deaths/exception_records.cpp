#include "wine-support/deaths/exception_records.hpp"

#include "core/process/register_records.hpp"
#include "wine-support/crash/exception_codes.hpp"
#include "wine-support/deaths/constant_text.hpp"
#include "wine-support/deaths/cpp_exceptions.hpp"

namespace symres::wine {
namespace {

constexpr uint64_t kMostParameters = 15;
constexpr uint64_t kLargestRecord = 0x98;

// A record has a code, flags, a link, an address, a count, and the parameters.
std::optional<ExceptionRecord> parse_record(Bytes bytes, const Cpu& cpu) {
  constexpr uint32_t kUnwindingFlag = 2;
  constexpr uint32_t kAllFlags = 0xff;
  const unsigned word = cpu.word_size;
  const uint64_t count = bytes.u32(8 + (2 * word));
  if (bytes.u32(0) == 0 || bytes.u32(4) > kAllFlags || count > kMostParameters ||
      !bytes.holds(0, 8 + ((3 + count) * word)))
    return std::nullopt;
  ExceptionRecord record{.code = bytes.u32(0),
                         .has_unwound = (bytes.u32(4) & kUnwindingFlag) != 0,
                         .address = {bytes.integer(8 + word, word)},
                         .cpu = &cpu};
  for (uint64_t i = 0; i < count; ++i) record.parameters.push_back(bytes.integer(8 + ((3 + i) * word), word));
  return record;
}

std::optional<ExceptionRecord> find_record(Bytes bytes, RuntimeAddress pc, const Cpu& cpu) {
  constexpr uint32_t kBreakpoint = 0x80000003;
  const unsigned word = cpu.word_size;
  std::optional<ExceptionRecord> with_link;
  std::optional<ExceptionRecord> with_own_code;
  for (uint64_t at = 0; at < bytes.size(); at += word) {
    const RuntimeAddress address{bytes.integer(at + 8 + word, word)};
    // A breakpoint's address and its thread's program counter can be a byte apart.
    if (address != pc && (bytes.u32(at) != kBreakpoint || (address + 1 != pc && address - 1 != pc))) continue;
    // Any zeros would fit the address of a call through a null pointer.
    if (pc.value < kImageAlignment && bytes.u32(at) != kAccessViolation) continue;
    auto record = parse_record(bytes.slice(at), cpu);
    if (!record) continue;
    // Other copies of the code and the address lie about, between words that can pass for the rest. Few real
    // records link to another, or have a code of the program's own.
    const bool is_linked = bytes.integer(at + 8, word) != 0;
    const bool is_known = is_known_code(record->code);
    if (is_known && !is_linked) return record;
    if (is_known && !with_link) with_link = record;
    if (!is_linked && !with_own_code) with_own_code = record;
  }
  return with_link ? with_link : with_own_code;
}

// Reads the DelayLoadInfo of delayimp.h. Its fourth word is the DLL's name, and its ninth the loader's error.
std::optional<cause::MissingModule> read_delay_load_info(RuntimeAddress info, unsigned word, Memory& memory,
                                                         const AddressSpace& space) {
  constexpr uint64_t kModuleNotFound = 126;
  const auto name = memory.read_integer(info + (uint64_t{3} * word), word);
  const auto error = memory.read_integer(info + (uint64_t{8} * word), 4);
  if (!name || !error || memory.read_integer(info, 4) != 9 * word) return std::nullopt;
  cause::MissingModule missing{read_constant_text({*name}, memory, space), *error != kModuleNotFound};
  return missing.name.empty() ? std::nullopt : std::optional(missing);
}

}  // namespace

std::optional<ExceptionRecord> read_exception_record(Memory& memory, RuntimeAddress place, const Cpu& cpu) {
  return parse_record(Bytes(memory.read(place, kLargestRecord)), cpu);
}

std::optional<ExceptionRecord> find_exception_record(Memory& memory, RuntimeRange range, RuntimeAddress pc,
                                                     const Cpu& cpu) {
  return find_record(Bytes(memory.read(range.begin, range.size())), pc, cpu);
}

std::vector<SavedException> find_saved_exceptions(Memory& memory, RuntimeRange range, const Cpu& cpu) {
  // A record lies just below its CONTEXT, just above it, or in the frame of the function that raised it.
  constexpr uint64_t kReachBelow = 0x200;
  constexpr uint64_t kReach = 0x900;
  const std::string copy = memory.read(range.begin, range.size());
  const Bytes bytes(copy);
  std::vector<SavedException> found;
  for (uint64_t at = 0; at < bytes.size(); at += cpu.word_size) {
    const auto registers = read_windows_context(bytes.slice(at, kContextSize), cpu);
    if (!registers) continue;
    if (auto record = find_record(bytes.slice(at - std::min(at, kReachBelow), kReach), registers->pc(), cpu))
      found.push_back({std::move(*record), *registers});
  }
  return found;
}

CrashCause cause_of_record(const ExceptionRecord& record, Memory& memory, const AddressSpace& space) {
  const std::vector<uint64_t>& parameters = record.parameters;
  std::optional<cause::CppException> thrown;
  if (record.code == kMsvcException) thrown = read_msvc_exception(parameters, *record.cpu, memory, space);
  if (record.code == kGccException && !parameters.empty())
    thrown = read_gcc_exception({parameters[0]}, *record.cpu, memory);
  if (thrown) return *thrown;
  if (record.code == kWineStub && parameters.size() == 2) {
    // A function that is imported by its ordinal has that number in place of a name.
    cause::Unimplemented missing{read_constant_text({parameters[0]}, memory, space),
                                 parameters[1] < kImageAlignment
                                     ? std::to_string(parameters[1])
                                     : read_constant_text({parameters[1]}, memory, space)};
    if (!missing.module.empty() && !missing.function.empty()) return missing;
  }
  if (record.code == kDelayedDllMissing && !parameters.empty()) {
    if (auto missing = read_delay_load_info({parameters[0]}, record.cpu->word_size, memory, space))
      return *missing;
  }
  return cause_of_exception(record.code, parameters, record.address);
}

}  // namespace symres::wine
