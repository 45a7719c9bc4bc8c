#pragma once

#include "wine-support/crash/crash_cause.hpp"

namespace symres::wine {

// Returns the cause for which describe() gives these words. Words that it does not know are quoted.
CrashCause parse_own_wording(std::string_view words);

}  // namespace symres::wine
