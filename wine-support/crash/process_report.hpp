#pragma once

#include "wine-support/crash/crash_report.hpp"
#include "wine-support/unwind/thread_stacks.hpp"

namespace symres::wine {

// Names the frames of a process's walked threads. The crashed or selected thread must come first.
CrashReport make_process_report(const std::vector<ThreadStack>& threads, const AddressSpace& space,
                                NameStyle style);

}  // namespace symres::wine
