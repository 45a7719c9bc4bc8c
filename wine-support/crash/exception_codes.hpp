#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace symres::wine {

inline constexpr uint32_t kAccessViolation = 0xc0000005;
inline constexpr uint32_t kDivideByZero = 0xc0000094;
inline constexpr uint32_t kStackOverflow = 0xc00000fd;
inline constexpr uint32_t kFastFail = 0xc0000409;
inline constexpr uint32_t kInvalidCrtParameter = 0xc0000417;
inline constexpr uint32_t kAssertionFailure = 0xc0000420;
inline constexpr uint32_t kDelayedDllMissing = 0xc06d007e;
inline constexpr uint32_t kFatalAppExit = 0x40000015;
inline constexpr uint32_t kWineStub = 0x80000100;
inline constexpr uint32_t kWineAbort = 0x80000101;  // Wine turns SIGABRT into this
inline constexpr uint32_t kMsvcException = 0xe06d7363;
inline constexpr uint32_t kDotNetException = 0xe0434352;
inline constexpr uint32_t kGccException = 0x20474343;

bool is_known_code(uint32_t code);
// Returns the usual words for a Windows exception code, such as "access violation".
std::string describe_code(uint32_t code);
// Returns the first code that has these words.
std::optional<uint32_t> code_described_as(std::string_view words);
// Returns the name that Windows' headers give a fast-fail code, and for the common ones what it means.
std::string describe_fast_fail(uint64_t code);
// Whether programs raise and handle this exception all the time.
bool is_routine_exception(uint32_t code);
// Returns the exit status on Linux of a process that Windows code ends with this one.
constexpr int unix_status_of(uint32_t status) {
  return status != 0 && (status & 0xff) == 0 ? 1 : static_cast<int>(status & 0xff);
}
// Whether Wine makes this exception of a Unix signal. Code can raise it too.
bool comes_from_signal(uint32_t code);
// Whether the exception only talks to a debugger, as OutputDebugString and the naming of a thread do.
bool is_message_to_debugger(uint32_t code);

}  // namespace symres::wine
