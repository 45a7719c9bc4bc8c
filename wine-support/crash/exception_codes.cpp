#include "wine-support/crash/exception_codes.hpp"

#include <algorithm>
#include <array>

#include "core/base/result.hpp"
#include "core/base/text.hpp"

namespace symres::wine {
namespace {

struct KnownCode {
  uint32_t code;
  std::string_view words;
  bool routine;  // Programs raise and handle it all the time
};

constexpr std::array<KnownCode, 24> kKnownCodes = {{
    {kAccessViolation, "access violation", false},
    {0xc0000006, "error while reading a page", false},
    {0xc0000008, "invalid handle", false},
    {0xc000001d, "illegal instruction", false},
    {kDivideByZero, "divide by zero", false},
    {0xc0000095, "integer overflow", false},
    {0xc0000096, "privileged instruction", false},
    {kStackOverflow, "stack overflow", false},
    {0xc0000374, "heap corruption", false},
    {kFastFail, "fast fail or stack buffer overrun", false},
    {kDelayedDllMissing, "delay-loaded DLL not found", false},
    {0xc06d007f, "delay-loaded function not found", false},
    {0x80000001, "guard page", true},
    {0x80000003, "breakpoint", false},
    {kWineStub, "call to a function that Wine does not implement", false},
    {kAssertionFailure, "failed assertion", false},
    {kWineAbort, "failed assertion", false},
    {kMsvcException, "C++ exception", true},
    {kGccException, "C++ exception (GCC)", true},
    {kDotNetException, ".NET exception", true},
    {0x406d1388, "thread naming", true},
    {0x40010006, "debug output", true},
    {0x4001000a, "debug output", true},
    {0x6ba, "RPC server unavailable", true},
}};

struct FastFailCode {
  uint64_t code;
  std::string_view name;
  std::string_view meaning;
};

// The names are those of winnt.h. It has more, which only parts of Windows use.
constexpr auto kFastFailCodes = std::to_array<FastFailCode>({
    {0, "LEGACY_GS_VIOLATION", "a buffer on the stack was overrun"},
    {1, "VTGUARD_CHECK_FAILURE"},
    {2, "STACK_COOKIE_CHECK_FAILURE", "a buffer on the stack was overrun"},
    {3, "CORRUPT_LIST_ENTRY", "a linked list is damaged"},
    {4, "INCORRECT_STACK"},
    {5, "INVALID_ARG", "a function of the C runtime got an invalid parameter"},
    {6, "GS_COOKIE_INIT"},
    {7, "FATAL_APP_EXIT", "the program aborted"},
    {8, "RANGE_CHECK_FAILURE", "an index is out of range"},
    {9, "UNSAFE_REGISTRY_ACCESS"},
    {10, "GUARD_ICALL_CHECK_FAILURE", "an indirect call has an invalid target"},
    {11, "GUARD_WRITE_CHECK_FAILURE"},
    {12, "INVALID_FIBER_SWITCH"},
    {13, "INVALID_SET_OF_CONTEXT"},
    {14, "INVALID_REFERENCE_COUNT"},
    {18, "INVALID_JUMP_BUFFER"},
    {19, "MRDATA_MODIFIED"},
    {20, "CERTIFICATION_FAILURE"},
    {21, "INVALID_EXCEPTION_CHAIN"},
    {22, "CRYPTO_LIBRARY"},
    {23, "INVALID_CALL_IN_DLL_CALLOUT"},
    {24, "INVALID_IMAGE_BASE"},
    {25, "DLOAD_PROTECTION_FAILURE"},
    {26, "UNSAFE_EXTENSION_CALL"},
    {27, "DEPRECATED_SERVICE_INVOKED"},
    {28, "INVALID_BUFFER_ACCESS"},
    {29, "INVALID_BALANCED_TREE"},
    {36, "INVALID_LOCK_STATE"},
    {37, "GUARD_JUMPTABLE"},
    {38, "INVALID_LONGJUMP_TARGET"},
    {50, "HEAP_METADATA_CORRUPTION"},
    {64, "GUARD_ICALL_CHECK_FAILURE_XFG"},
    {65, "CAST_GUARD"},
});

const KnownCode* find_code(uint32_t code) {
  const auto* const found = std::ranges::find(kKnownCodes, code, &KnownCode::code);
  return found == kKnownCodes.end() ? nullptr : found;
}

}  // namespace

bool is_known_code(uint32_t code) {
  return find_code(code) != nullptr || code == kInvalidCrtParameter || comes_from_signal(code);
}

std::string describe_code(uint32_t code) {
  const KnownCode* known = find_code(code);
  return known != nullptr ? std::string(known->words) : fmt::format("exception {:#010x}", code);
}

std::optional<uint32_t> code_described_as(std::string_view words) {
  constexpr std::string_view kUnknown = "exception ";
  if (const auto* const known = std::ranges::find(kKnownCodes, words, &KnownCode::words);
      known != kKnownCodes.end())
    return known->code;
  const auto code = words.starts_with(kUnknown) ? parse_hex(words.substr(kUnknown.size())) : std::nullopt;
  return code && *code <= UINT32_MAX ? std::optional(static_cast<uint32_t>(*code)) : std::nullopt;
}

std::string describe_fast_fail(uint64_t code) {
  const auto* const known = std::ranges::find(kFastFailCodes, code, &FastFailCode::code);
  if (known == kFastFailCodes.end()) return fmt::format("code {}", code);
  return fmt::format("FAST_FAIL_{} ({}){}{}", known->name, code, known->meaning.empty() ? "" : ", ",
                     known->meaning);
}

bool is_routine_exception(uint32_t code) {
  constexpr uint32_t kFirstWarningCode = 0x80000000;
  const KnownCode* known = find_code(code);
  return known != nullptr ? known->routine : code < kFirstWarningCode;
}

bool comes_from_signal(uint32_t code) {
  const bool is_trap = code >= 0x80000001 && code <= 0x80000004;
  const bool is_arithmetic = code >= 0xc000008c && code <= 0xc0000096;
  return is_trap || is_arithmetic || code == kAccessViolation || code == 0xc0000006 || code == 0xc000001d ||
         code == kStackOverflow || code == kAssertionFailure || code == kWineAbort;
}

bool is_message_to_debugger(uint32_t code) { return code >> 28 == 4; }

}  // namespace symres::wine
