#include "core/process/ptrace.hpp"

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <csignal>
#include <future>
#include <map>
#include <thread>

#include "core/base/file.hpp"
#include "core/base/text.hpp"
#include "core/process/register_records.hpp"

namespace symres {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// A thread that waits for a disk or a driver stops only when that is over.
constexpr auto kLongestWait = 200ms;

std::string status_field(uint64_t thread, std::string_view name) {
  const std::string status = read_file(fmt::format("/proc/{}/status", thread)).value_or("");
  const size_t at = status.find(fmt::format("\n{}:\t", name));
  if (at == std::string::npos) return {};
  const std::string rest = status.substr(at + name.size() + 3);
  return rest.substr(0, rest.find('\n'));
}

std::string name_of_thread(uint64_t thread) {
  return std::string(trim(read_file(fmt::format("/proc/{}/comm", thread)).value_or("")));
}

std::string why_forbidden(uint64_t thread) {
  if (const uint64_t tracer = tracer_of(thread); tracer != 0) {
    return fmt::format(
        "{} (process {}) is already tracing it; run `symres bt` in that debugger, or detach it",
        name_of_thread(tracer), tracer);
  }
  return why_ptrace_is_forbidden();
}

// Reads sp and pc of a blocked thread without stopping it. They are the last two fields of /proc/TID/syscall.
Result<Registers> registers_of_blocked(uint64_t thread) {
  const std::string line = read_file(fmt::format("/proc/{}/syscall", thread)).value_or("");
  const std::vector<std::string_view> fields = split(line, " \n");
  if (fields.size() < 3) return fail("it did not stop in time");
  Registers registers(kX64);
  registers.set(Register::sp, parse_hex(fields[fields.size() - 2]));
  registers.set(Register::pc, parse_hex(fields.back()));
  return registers;
}

class ThreadStopper {
 public:
  explicit ThreadStopper(uint64_t pid) : pid_(pid), folder_(fmt::format("/proc/{}/task", pid)) {}
  ThreadStopper(const ThreadStopper&) = delete;
  ThreadStopper& operator=(const ThreadStopper&) = delete;
  ~ThreadStopper() {
    for (const auto& [id, held] : held_) ::ptrace(PTRACE_DETACH, id, nullptr, held.signal);
  }

  // Attaches to the threads that are not held yet. Seizing stops nothing, so a refusal costs the process no
  // time.
  Result<void> seize_new_threads() {
    for (const std::string& name : list_folder(folder_)) {
      const auto id = static_cast<pid_t>(parse_decimal(name).value_or(0));
      if (held_.contains(id)) continue;
      int error = 0;
      // The wineserver traces a process for a moment, to read its memory or registers.
      for (int tries = 0; tries < 20; ++tries) {
        error = ::ptrace(PTRACE_SEIZE, id, nullptr, nullptr) == 0 ? 0 : errno;
        if (error == 0 || tracer_of(id) == 0) break;
        std::this_thread::sleep_for(1ms);
      }
      const std::string state = error == 0 ? "" : status_field(id, "State");
      if (error == 0) held_[id].name = name_of_thread(id);
      if (!state.empty() && state[0] != 'Z' && state[0] != 'X')
        return fail("process {}: {}", pid_, why_forbidden(id));
    }
    if (held_.empty()) return fail("process {}: it has exited", pid_);
    return {};
  }

  // Stops the seized threads, and returns whether there was any left to stop.
  bool stop_seized_threads(Clock::time_point deadline) {
    bool any = false;
    for (auto& [id, held] : held_) {
      if (std::exchange(held.interrupted, true)) continue;
      ::ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
      any = true;
    }
    for (auto& [id, held] : held_) {
      while (!has_stopped(id, held) && Clock::now() < deadline) std::this_thread::sleep_for(20us);
    }
    return any;
  }

  [[nodiscard]] std::vector<Thread> threads() const {
    std::vector<Thread> threads;
    for (const auto& [id, held] : held_) {
      if (held.gone) continue;
      Thread thread{.id = id, .name = held.name};
#ifdef __x86_64__
      if (user_regs_struct record; ::ptrace(PTRACE_GETREGS, id, nullptr, &record) == 0)
        read_linux_registers(Bytes({reinterpret_cast<const char*>(&record), sizeof record}), kX64, thread);
      if (!thread.registers) thread.registers = registers_of_blocked(id);
#else
      thread.registers = fail("live stacks can be read on x86-64 machines only");
#endif
      threads.insert(thread.id == pid_ ? threads.begin() : threads.end(), std::move(thread));
    }
    return threads;
  }

 private:
  struct Held {
    std::string name;
    bool interrupted = false;
    bool gone = false;
    intptr_t signal = 0;  // One that was on its way to the thread
  };

  // Returns whether a thread has stopped or ended. With WNOWAIT the kernel keeps a signal that was on its
  // way, and delivers it if we die before we pass it on.
  static bool has_stopped(pid_t id, Held& held) {
    siginfo_t event = {};
    const bool failed = ::waitid(P_PID, id, &event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0;
    if (!failed && event.si_pid == 0) return false;
    held.gone = failed || event.si_code != CLD_TRAPPED;
    if (!held.gone && event.si_status >> 8 == 0) held.signal = event.si_status;
    return true;
  }

  uint64_t pid_;
  std::string folder_;
  std::map<pid_t, Held> held_;
};

Result<std::chrono::microseconds> stop_and_copy(uint64_t pid,
                                                const std::function<void(std::vector<Thread>)>& copy) {
  Clock::time_point start;
  {
    ThreadStopper stopper(pid);
    auto seized = stopper.seize_new_threads();
    start = Clock::now();
    // A thread may have started another before it stopped.
    while (seized && stopper.stop_seized_threads(start + kLongestWait) && Clock::now() < start + kLongestWait)
      seized = stopper.seize_new_threads();
    if (!seized) return failure_of(seized);
    copy(stopper.threads());
  }
  return std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start);
}

}  // namespace

uint64_t ptrace_scope() {
  return parse_decimal(trim(read_file("/proc/sys/kernel/yama/ptrace_scope").value_or(""))).value_or(0);
}

std::string why_ptrace_is_forbidden() {
  const uint64_t scope = ptrace_scope();
  if (scope >= 3)
    return "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot; use a core or a "
           "minidump";
  if (scope != 0) {
    return fmt::format(
        "kernel.yama.ptrace_scope is {}, which forbids ptrace here; run symres with sudo, or run "
        "`sudo sysctl kernel.yama.ptrace_scope=0`",
        scope);
  }
  return "ptrace is not permitted; run symres as the process's owner or as root, and in a container, add the "
         "capability SYS_PTRACE";
}

uint64_t tracer_of(uint64_t thread) { return parse_decimal(status_field(thread, "TracerPid")).value_or(0); }

Result<std::chrono::microseconds> with_threads_stopped(uint64_t pid,
                                                       const std::function<void(std::vector<Thread>)>& copy) {
  // Ctrl-Z must not leave the process stopped with us.
  sigset_t suspend;
  sigset_t before;
  sigemptyset(&suspend);
  sigaddset(&suspend, SIGTSTP);
  ::pthread_sigmask(SIG_BLOCK, &suspend, &before);
  // The tracing runs on a thread of its own: only a stopped thread can be detached, and the kernel lets go of
  // the others when their tracer ends.
  auto result = std::async(std::launch::async, stop_and_copy, pid, copy).get();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return result;
}

}  // namespace symres
