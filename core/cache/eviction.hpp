#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/base/result.hpp"

// The functions here touch only the files that symres wrote, since the root may be a folder with other things
// in it.
namespace symres::cache {

struct Entry {
  std::string name;
  std::string path;
  uint64_t size = 0;
  std::chrono::nanoseconds last_use{};
};

// Returns all cache entries, the least recently used first.
std::vector<Entry> entries();

Result<void> clear();

// Removes the least recently used entries until the rest fit in `limit` bytes. It does nothing unless an
// entry was added since the last call. The most recently used entry stays whatever its size.
void trim(uint64_t limit);

}  // namespace symres::cache
