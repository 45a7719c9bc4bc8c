#include "core/base/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace symres {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Result<pid_t> start(const Launch& launch) {
  std::vector<std::string> words = launch.words;
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (!launch.environment.contains(variable.substr(0, variable.find('=')))) variables.push_back(variable);
  }
  for (const auto& [name, value] : launch.environment) variables.push_back(fmt::format("{}={}", name, value));

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  const std::array sources = {launch.input, launch.output, launch.error};
  for (int number = 0; number < 3; ++number) {
    if (sources[number] < 0) posix_spawn_file_actions_addopen(&files, number, "/dev/null", O_RDWR, 0);
    if (sources[number] >= 0 && sources[number] != number)
      posix_spawn_file_actions_adddup2(&files, sources[number], number);
  }
  // Resets the signals that we ignore while we wait, so that the child does not ignore them too.
  sigset_t defaults;
  sigemptyset(&defaults);
  for (const int signal : {SIGINT, SIGQUIT, SIGPIPE}) sigaddset(&defaults, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error = ::posix_spawn(&child, words.front().c_str(), &files, &attributes,
                                  pointers_to(words).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) return fail("{}: it cannot be started: {}", words.front(), system_error_text());
  return child;
}

Error exec_program(std::vector<std::string> words) {
  ::execv(words.front().c_str(), pointers_to(words).data());
  return {fmt::format("{}: it cannot be started: {}", words.front(), system_error_text())};
}

std::optional<int> wait_for_exit(pid_t child, bool block) {
  constexpr int kSignalBase = 128;
  int status = 0;
  pid_t ended = 0;
  do {
    ended = ::waitpid(child, &status, block ? 0 : WNOHANG);
  } while (ended < 0 && errno == EINTR);
  if (ended == 0) return std::nullopt;
  if (ended < 0) return EXIT_FAILURE;
  return WIFSIGNALED(status) ? kSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
}

Result<Pipe> make_pipe() {
  std::array<int, 2> ends = {};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail("cannot make a pipe: {}", system_error_text());
  return Pipe{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

}  // namespace symres
