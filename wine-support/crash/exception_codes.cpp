#include "wine-support/crash/exception_codes.hpp"

#include <algorithm>
#include <array>

#include "core/base/result.hpp"

namespace symres::wine {
namespace {

struct KnownCode {
  uint32_t code;
  std::string_view words;
  bool routine;  // Programs raise and handle it all the time
};

constexpr std::array<KnownCode, 23> kKnownCodes = {{
    {kAccessViolation, "access violation", false},
    {0xc0000006, "error while reading a page", false},
    {0xc0000008, "invalid handle", false},
    {0xc000001d, "illegal instruction", false},
    {kDivideByZero, "divide by zero", false},
    {0xc0000095, "integer overflow", false},
    {0xc0000096, "privileged instruction", false},
    {kStackOverflow, "stack overflow", false},
    {0xc0000374, "heap corruption", false},
    {0xc0000409, "fast fail or stack buffer overrun", false},
    {0xc06d007e, "delay-loaded DLL not found", false},
    {0xc06d007f, "delay-loaded function not found", false},
    {0x80000001, "guard page", true},
    {0x80000003, "breakpoint", false},
    {0x80000100, "call to a function that Wine does not implement", false},
    {0x80000101, "failed assertion", false},
    {0xe06d7363, "C++ exception", true},
    {kGccException, "C++ exception (GCC)", true},
    {0xe0434352, ".NET exception", true},
    {0x406d1388, "thread naming", true},
    {0x40010006, "debug output", true},
    {0x4001000a, "debug output", true},
    {0x6ba, "RPC server unavailable", true},
}};

const KnownCode* find_code(uint32_t code) {
  const auto* const found = std::ranges::find(kKnownCodes, code, &KnownCode::code);
  return found == kKnownCodes.end() ? nullptr : found;
}

}  // namespace

std::string describe_code(uint32_t code) {
  const KnownCode* known = find_code(code);
  return known != nullptr ? std::string(known->words) : fmt::format("exception {:#010x}", code);
}

bool is_routine_exception(uint32_t code) {
  constexpr uint32_t kFirstWarningCode = 0x80000000;
  const KnownCode* known = find_code(code);
  return known != nullptr ? known->routine : code < kFirstWarningCode;
}

bool is_message_to_debugger(uint32_t code) { return code >> 28 == 4; }

}  // namespace symres::wine
