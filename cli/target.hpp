#pragma once

#include "cli/session.hpp"
#include "core/resolve/address_space.hpp"

namespace symres::cli {

// What a command looks at: the -e files, a process, a core, or whatever the debugger has selected.
struct Target {
  std::unique_ptr<Process> process;
  AddressSpace space;
  std::optional<Miss> failure;  // Set, and reported already, if any of it could not be used
};

// The error is for bad usage.
Result<Target> open_target(const Options& options, Session& session);

}  // namespace symres::cli
