#include "core/base/helper_process.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "core/base/limits.hpp"

namespace symres {
namespace {

constexpr int kMostDeaths = 8;
constexpr suseconds_t kMicrosecondsPerQuestion = 100'000;  // Of processor time, which also bounds its memory

// A message starts with one byte, so that an empty one is not the end of the socket.
bool send_text(int socket, std::string_view text) {
  const std::string message = "." + std::string(text);
  return TEMP_FAILURE_RETRY(::send(socket, message.data(), message.size(), MSG_NOSIGNAL)) > 0;
}

std::optional<std::string_view> receive_text(int socket, std::string& buffer) {
  buffer.resize(limits::kLongestName + 1);
  const ssize_t size = TEMP_FAILURE_RETRY(::recv(socket, buffer.data(), buffer.size(), 0));
  return size > 0 ? std::optional(std::string_view(buffer).substr(1, size - 1)) : std::nullopt;
}

[[noreturn]] void serve(int socket, HelperProcess::Work work) {
  // Whoever reads our parent's output waits for every copy of it to close.
  ::dup2(socket, STDIN_FILENO);
  ::closefrom(STDOUT_FILENO);
  const rlimit no_core = {};
  ::setrlimit(RLIMIT_CORE, &no_core);
  static_cast<void>(std::signal(SIGPROF, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  std::string buffer;
  try {
    while (const auto question = receive_text(STDIN_FILENO, buffer)) {
      const itimerval deadline = {.it_value = {.tv_usec = kMicrosecondsPerQuestion}};
      ::setitimer(ITIMER_PROF, &deadline, nullptr);
      const std::string answer = work(*question);
      if (answer.size() > limits::kLongestName || !send_text(STDIN_FILENO, answer)) break;
    }
  } catch (const std::exception&) {
    std::_Exit(EXIT_FAILURE);
  }
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace

void HelperProcess::start() {
  std::array<int, 2> ends = {-1, -1};
  const bool has_socket = ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0;
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor theirs(ends[1]);
  owner_ = ::getpid();
  child_ = has_socket ? ::fork() : -1;
  if (child_ == 0) serve(theirs.get(), work_);
}

std::optional<std::string> HelperProcess::ask(std::string_view question) {
  if (deaths_ == kMostDeaths) return std::nullopt;
  if (owner_ != ::getpid()) start();  // A forked process needs a helper of its own.
  if (const auto answer =
          send_text(socket_.get(), question) ? receive_text(socket_.get(), buffer_) : std::nullopt)
    return std::string(*answer);
  if (child_ > 0 && ::kill(child_, SIGKILL) == 0) ::waitpid(child_, nullptr, 0);
  owner_ = 0;
  ++deaths_;
  return std::nullopt;
}

}  // namespace symres
