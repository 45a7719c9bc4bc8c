#pragma once

#include "wine-support/modules/target.hpp"

namespace symres::wine {

// Holds what Windows knows of a thread. A thread that runs only Unix code has none of it.
struct WindowsThread {
  Thread thread;  // With its Windows id, and the TEB that its program uses
  std::optional<uint32_t> last_error;
};

// Describes each of the threads of a target that has a process.
std::vector<WindowsThread> describe_threads(const Target& target, const std::vector<Thread>& threads,
                                            Workspace& workspace);

}  // namespace symres::wine
