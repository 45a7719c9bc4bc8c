#pragma once

#include "wine-support/launch/debugger_program.hpp"
#include "wine-support/modules/target.hpp"

namespace symres::wine {

// A core in memory, which lasts as long as this process or the program that replaces it.
struct DumpCore {
  int descriptor = -1;
  // The minidump, if the core ends in a hole of its size. LLDB's adapter has to map it there.
  std::optional<int> dump_descriptor;

  [[nodiscard]] std::string path() const;
};

// Returns the core by which a debugger is to open the minidump at `path`, which `target` holds.
Result<DumpCore> core_for_minidump(const std::string& path, const Target& target, DebuggerKind debugger);

}  // namespace symres::wine
