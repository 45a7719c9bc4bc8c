#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "core/base/file.hpp"

namespace symres {

// Describes a program to start, without a shell.
struct Launch {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;  // Added to ours
  // These descriptors become the program's standard input, output and error. A negative number means
  // /dev/null.
  int input = -1;
  int output = -1;
  int error = -1;
};

// Starts a child process, and returns its id.
Result<pid_t> start(const Launch& launch);
// Replaces this process with the program that `words` names. It returns only if that fails.
Error exec_program(std::vector<std::string> words);

// Returns the child's status as a shell reports it: the exit code, or 128 plus the signal. Returns nothing if
// `block` is false and the child still runs.
std::optional<int> wait_for_exit(pid_t child, bool block);

struct Pipe {
  FileDescriptor read_end;
  FileDescriptor write_end;
};

Result<Pipe> make_pipe();

}  // namespace symres
