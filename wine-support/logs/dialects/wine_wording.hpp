#pragma once

#include "wine-support/crash/crash_cause.hpp"

namespace symres::wine {

// Reads Wine's words for an exception that was raised at `pc`, such as "page fault on read access to 0x18".
CrashCause parse_wine_wording(std::string_view wording, std::optional<RuntimeAddress> pc);
// Returns the exception code, if the words are no more than that.
std::optional<uint32_t> code_in_wine_wording(std::string_view wording);

}  // namespace symres::wine
