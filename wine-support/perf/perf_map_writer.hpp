#pragma once

#include "wine-support/modules/workspace.hpp"

namespace symres::wine {

struct WrittenPerfMap {
  std::string path;
  size_t function_count = 0;
  size_t module_count = 0;
};

// Adds the functions of a process's Windows modules to its perf map. With `follows`, it keeps the map current
// until the process ends.
Result<WrittenPerfMap> write_perf_map(uint64_t pid, bool follows, NameStyle style, Workspace& workspace);

}  // namespace symres::wine
