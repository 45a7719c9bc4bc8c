#pragma once

#include "cli/session.hpp"
#include "core/resolve/address_space.hpp"

namespace symres::cli {

// What a command looks at: the -e files, a process, a dump, or whatever the debugger has selected.
struct Target {
  std::unique_ptr<Process> process;
  std::vector<Thread> threads;  // The crashed or selected one first
  AddressSpace space;
  std::optional<Miss> failure;  // Set, and reported already, if any of it could not be used
};

enum class WantedThreads : uint8_t { none, first, all };

// What -p means.
Result<uint64_t> pid_of(const std::string& process);

// The error is for bad usage.
Result<Target> open_target(const Options& options, Session& session,
                           WantedThreads wanted = WantedThreads::none);

}  // namespace symres::cli
