#pragma once

#include "wine-support/modules/workspace.hpp"

namespace symres::wine {

// One thing that symres needs of this machine.
struct Check {
  enum class Status : uint8_t { ok, note, problem };

  std::string name;
  Status status = Status::ok;
  std::string detail;
  std::string advice;  // How to fix it
};

std::string_view word_for(Check::Status status);

// It starts the debuggers, but neither Wine nor any download.
std::vector<Check> check_machine(Workspace& workspace);

}  // namespace symres::wine
