#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/base/result.hpp"

// These touch only the files that symres wrote, since the root may be a folder with other things in it.
namespace symres::cache {

struct Entry {
  std::string name;
  std::string path;
  uint64_t size = 0;
  std::chrono::nanoseconds last_use{};
};

// The least recently used first.
std::vector<Entry> entries();

Result<void> clear();

// If anything was added since the last time, removes the least recently used entries until the rest fit.
// The last one stays whatever its size.
void trim(uint64_t limit);

}  // namespace symres::cache
