#include "core/base/isolation.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <list>
#include <thread>

#include "core/base/file.hpp"
#include "core/base/text.hpp"

namespace symres {
namespace {

constexpr std::chrono::seconds kLongestSilence{45};
constexpr int kPollMilliseconds = 100;
constexpr int kProgressSteps = 1000;

// A child's messages are a letter and a text that ends in a NUL.
enum class Report : char { warning = 'w', progress = 'p', failure = 'f', success = 's' };

[[noreturn]] void work_in_child(const IsolatedJob& job, int pipe, pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core = {};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::close(STDIN_FILENO);  // An adapter learns of its engine's end by this socket's.
  const auto send = [pipe](Report kind, const std::string& text) {
    write_all(pipe, static_cast<char>(kind) + text.substr(0, text.find('\0')) + '\0');
  };
  int last_step = -1;
  const auto progress = [&](double fraction) {
    const int step = static_cast<int>(fraction * kProgressSteps);
    if (std::exchange(last_step, step) != step) send(Report::progress, std::to_string(step));
  };
  try {
    if (::getppid() == parent) {
      const auto result = job([&](const std::string& text) { send(Report::warning, text); }, progress);
      send(result ? Report::success : Report::failure, result ? "" : result.error().message);
    }
  } catch (const std::exception& problem) {
    send(Report::failure, problem.what());
  }
  std::_Exit(EXIT_SUCCESS);
}

class Child {
 public:
  Child(const IsolatedJob& job, Result<void>& result) : result_(result) {
    std::array<int, 2> ends = {-1, -1};
    const pid_t parent = ::getpid();
    if (::pipe2(ends.data(), O_CLOEXEC) == 0) pid_ = ::fork();
    if (pid_ == 0) work_in_child(job, ends[1], parent);
    result_ =
        pid_ < 0 ? fail("no process could be started: {}", system_error_text()) : fail("reading it crashed");
    pipe_ = FileDescriptor(ends[0]);
    const FileDescriptor theirs(ends[1]);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ > 0 && ::kill(pid_, SIGKILL) == 0) ::waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] int descriptor() const { return pipe_.get(); }
  [[nodiscard]] double fraction() const { return fraction_; }

  // Returns whether the job is over. Silence is counted, not timed, so that a suspended machine is no hang.
  bool attend(bool readable, bool waited, const Warn& warn) {
    if (pid_ < 0) return true;
    silent_polls_ = readable ? 0 : silent_polls_ + (waited ? 1 : 0);
    if (silent_polls_ * std::chrono::milliseconds(kPollMilliseconds) > kLongestSilence) {
      result_ = fail("reading it made no progress for {} s", kLongestSilence.count());
      return true;
    }
    if (!readable) return false;
    std::array<char, 4096> piece;
    const ssize_t count = ::read(pipe_.get(), piece.data(), piece.size());
    if (count <= 0) return count == 0 || errno != EINTR;
    unread_.append(piece.data(), count);
    for (size_t end = unread_.find('\0'); end != std::string::npos; end = unread_.find('\0')) {
      take(static_cast<Report>(unread_[0]), unread_.substr(1, end - 1), warn);
      unread_.erase(0, end + 1);
    }
    return false;
  }

 private:
  void take(Report kind, const std::string& text, const Warn& warn) {
    if (kind == Report::warning) warn(text);
    if (kind == Report::progress)
      fraction_ = static_cast<double>(parse_decimal(text).value_or(0)) / kProgressSteps;
    if (kind == Report::failure) result_ = fail("{}", text);
    if (kind == Report::success) result_ = {};
  }

  Result<void>& result_;
  pid_t pid_ = -1;
  FileDescriptor pipe_;
  std::string unread_;
  double fraction_ = 0;
  int silent_polls_ = 0;
};

}  // namespace

std::vector<Result<void>> run_isolated(const std::vector<IsolatedJob>& jobs, const Warn& warn,
                                       const Progress& progress) {
  constexpr unsigned kMostAtOnce = 8;  // Each may hold a large file's tables.
  const size_t at_once = std::clamp(std::thread::hardware_concurrency(), 1U, kMostAtOnce);
  std::vector<Result<void>> results(jobs.size());
  std::list<Child> running;
  for (size_t started = 0; started < jobs.size() || !running.empty();) {
    for (; started < jobs.size() && running.size() < at_once; ++started)
      running.emplace_back(jobs[started], results[started]);
    std::vector<pollfd> waiting;
    auto done = static_cast<double>(started - running.size());
    for (const Child& child : running) {
      waiting.push_back({.fd = child.descriptor(), .events = POLLIN});
      done += child.fraction();
    }
    progress(done / static_cast<double>(jobs.size()));
    const bool waited = ::poll(waiting.data(), waiting.size(), kPollMilliseconds) == 0;
    auto state = waiting.begin();
    running.remove_if([&](Child& child) { return child.attend((state++)->revents != 0, waited, warn); });
  }
  return results;
}

}  // namespace symres
