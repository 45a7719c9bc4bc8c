#include "core/base/helper_process.hpp"

#include <sys/time.h>
#include <unistd.h>
#include <csignal>

#include "core/base/limits.hpp"

namespace symres {
namespace {

constexpr int kMostDeaths = 8;
// This limit on processor time also bounds the memory that a question can take.
constexpr suseconds_t kMicrosecondsPerQuestion = 100'000;
constexpr char kText = '.';

void answer_questions(const MessageSocket& inherited, HelperProcess::Work work) {
  // Whoever reads the parent's output waits for every copy of it to close.
  ::dup2(inherited.descriptor(), STDIN_FILENO);
  ::closefrom(STDOUT_FILENO);
  const MessageSocket socket{FileDescriptor(STDIN_FILENO)};
  static_cast<void>(std::signal(SIGPROF, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  while (const auto question = socket.receive()) {
    const itimerval deadline = {.it_value = {.tv_usec = kMicrosecondsPerQuestion}};
    ::setitimer(ITIMER_PROF, &deadline, nullptr);
    const std::string answer = work(question->text);
    if (answer.size() > limits::kLongestName || !socket.send(kText, answer)) break;
  }
}

}  // namespace

std::optional<std::string> HelperProcess::ask(std::string_view question) {
  if (deaths_ == kMostDeaths) return std::nullopt;
  if (!child_ || !child_->is_ours())
    child_.emplace([this](const MessageSocket& socket) { answer_questions(socket, work_); });
  if (auto answer = child_->socket().send(kText, question) ? child_->socket().receive() : std::nullopt)
    return std::move(answer->text);
  child_.reset();
  ++deaths_;
  return std::nullopt;
}

}  // namespace symres
