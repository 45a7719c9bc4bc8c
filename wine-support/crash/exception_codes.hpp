#pragma once

#include <cstdint>
#include <string>

namespace symres::wine {

inline constexpr uint32_t kAccessViolation = 0xc0000005;
inline constexpr uint32_t kDivideByZero = 0xc0000094;
inline constexpr uint32_t kStackOverflow = 0xc00000fd;
inline constexpr uint32_t kGccException = 0x20474343;

// Returns the usual words for a Windows exception code, such as "access violation".
std::string describe_code(uint32_t code);
// Whether programs raise and handle this exception all the time.
bool is_routine_exception(uint32_t code);
// Whether the exception only talks to a debugger, as OutputDebugString and the naming of a thread do.
bool is_message_to_debugger(uint32_t code);

}  // namespace symres::wine
