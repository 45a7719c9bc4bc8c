#pragma once

#include <random>

#include "tests/support/support.hpp"

namespace symres::test {

// Damages a file in place, so that a core of gigabytes is no slower than a small DLL.
class Mutator {
 public:
  Mutator(const std::string& path, unsigned seed);

  // Undoes the last call's damage, and changes a few bytes.
  void mutate();
  // Cuts it to about this share of its first size, which is for good.
  void truncate(double share);

 private:
  uint64_t pick_position();
  void restore();

  FileDescriptor file_;
  uint64_t size_ = 0;
  std::vector<uint64_t> used_blocks_;  // The others are zeros
  std::vector<std::pair<uint64_t, std::string>> originals_;
  std::mt19937_64 random_;
};

// Runs `symres WORDS` with 2 GiB and 5 s. Returns what went wrong: empty unless it ended by a signal or a
// time-out, ran out of memory, or gave an exit status that is not for bad input.
std::string fault_under_limits(const Strings& words);

// Returns how many damaged copies of a file to try. `./dev mutate` asks for many more than a test run does.
unsigned mutant_count();

}  // namespace symres::test
