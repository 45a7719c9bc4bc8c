#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "core/base/file.hpp"

namespace symres::wine {

// A program to start, without a shell.
struct Launch {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;  // Added to ours
  // Its standard input, output and error; a negative number means /dev/null.
  int input = -1;
  int output = -1;
  int error = -1;
};

Result<pid_t> start(const Launch& launch);
// Replaces this process. It returns only if that fails.
Error become(std::vector<std::string> words);

// As a shell reports it: the exit code, or 128 plus the signal. Nothing if not `block` and it still runs.
std::optional<int> wait_for_exit(pid_t child, bool block);

struct Pipe {
  FileDescriptor read_end;
  FileDescriptor write_end;
};

Result<Pipe> make_pipe();

}  // namespace symres::wine
