#pragma once

#include "wine-support/modules/workspace.hpp"

namespace symres::wine {

// Holds the result of checking one thing that symres needs on this machine.
struct Check {
  enum class Status : uint8_t { ok, note, problem };

  std::string name;
  Status status = Status::ok;
  std::string detail;
  std::string advice;  // How to fix it
};

std::string_view word_for(Check::Status status);

// Runs all checks. It starts the debuggers, but no Windows program and no download.
std::vector<Check> check_machine(Workspace& workspace);

}  // namespace symres::wine
