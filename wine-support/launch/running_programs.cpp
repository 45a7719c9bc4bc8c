#include "wine-support/launch/running_programs.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <ctime>
#include <map>
#include <thread>

#include "core/base/child_process.hpp"
#include "core/base/file.hpp"
#include "core/base/text.hpp"
#include "core/process/ptrace.hpp"
#include "wine-support/install/installation.hpp"

namespace symres::wine {
namespace {

using namespace std::chrono_literals;

// Whether the process has mapped ntdll's code, which follows the header and becomes executable last. Until
// then, Wine may still hand the program to another process, or map code over a breakpoint.
bool has_mapped_ntdll(std::string_view maps) {
  constexpr std::string_view kHeader = "/ntdll.dll\n";
  const size_t header = maps.find(kHeader);
  if (header == std::string_view::npos) return false;
  const std::string_view rest = maps.substr(header + kHeader.size());
  return contains(rest.substr(0, rest.find('\n')), "xp ");
}

// Whether the process runs the program. Wine's loader rewrites its arguments to start with the program, but
// not at once.
bool runs_program(const std::string& pid, std::string_view program) {
  const std::string arguments = read_file(fmt::format("/proc/{}/cmdline", pid)).value_or("");
  for (const std::string_view argument : split(arguments, {"\0", 1})) {
    if (is_loader_name(base_name(argument))) continue;
    const std::string name = to_lower(base_name(argument));
    const std::string wanted = to_lower(base_name(program));
    if (name != wanted && name != wanted + ".exe" && name + ".exe" != wanted) return false;
    const std::string maps = to_lower(read_file(fmt::format("/proc/{}/maps", pid)).value_or(""));
    return contains(maps, "/ntdll.so\n") && has_mapped_ntdll(maps) &&
           (contains(maps, "/" + name + "\n") || contains(maps, "/" + name + ".exe\n"));
  }
  return false;
}

std::vector<std::string> process_ids() {
  std::vector<std::string> ids = list_folder("/proc");
  std::erase_if(ids, [](const std::string& name) { return !parse_decimal(name); });
  return ids;
}

bool has_just_started(const std::string& pid) {
  constexpr size_t kStartField = 19;  // After the name
  const std::string status = read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const auto fields = split(std::string_view(status).substr(status.rfind(')') + 1), " ");
  const auto ticks = fields.size() > kStartField ? parse_decimal(fields[kStartField]) : std::nullopt;
  timespec now{};
  if (::clock_gettime(CLOCK_BOOTTIME, &now) != 0) return false;
  return ticks && now.tv_sec - (static_cast<long>(*ticks) / ::sysconf(_SC_CLK_TCK)) < 5;
}

}  // namespace

Result<uint64_t> find_process(std::string_view program) {
  if (const auto pid = parse_decimal(program)) return *pid;
  std::vector<std::string> ids = process_ids();
  std::erase_if(ids, [&](const std::string& pid) { return !runs_program(pid, program); });
  if (ids.empty()) return fail("{}: no Wine process runs it", program);
  if (ids.size() > 1)
    return fail("{}: several processes run it ({}); give one's id", program, join(ids, ", "));
  return *parse_decimal(ids.front());
}

Result<uint64_t> wait_for_process(std::string_view program, const std::function<bool()>& keep_waiting) {
  // An old process is seldom about to become the program, so it is looked at less often.
  constexpr unsigned kRoundsWhileYoung = 1000;
  constexpr unsigned kRoundsBetweenLooks = 25;
  std::map<std::string, unsigned> first_seen;
  for (unsigned round = kRoundsWhileYoung; keep_waiting(); ++round) {
    std::map<std::string, unsigned> seen;
    for (const std::string& pid : process_ids()) {
      const unsigned since = seen[pid] = first_seen.contains(pid)
                                             ? first_seen[pid]
                                             : (!first_seen.empty() || has_just_started(pid) ? round : 0);
      if ((round - since < kRoundsWhileYoung || round % kRoundsBetweenLooks == 0) &&
          runs_program(pid, program))
        return *parse_decimal(pid);
    }
    first_seen = std::move(seen);
    std::this_thread::sleep_for(2ms);
  }
  return fail("{}: no Wine process came to run it", program);
}

void hold_for_debugger(uint64_t pid, uint64_t debugger) {
  const auto process = static_cast<pid_t>(pid);
  if (::kill(process, SIGSTOP) != 0) return;
  // The helper must not be a child of the debugger, which does not expect to reap it.
  const pid_t middle = ::fork();
  if (middle < 0) ::kill(process, SIGCONT);
  if (middle > 0) wait_for_exit(middle, true);
  if (middle != 0) return;
  if (::fork() > 0) std::_Exit(EXIT_SUCCESS);
  ::setsid();
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::close(descriptor);
  for (int waited = 0; waited < 3000 && tracer_of(pid) == 0 && ::kill(static_cast<pid_t>(debugger), 0) == 0;
       ++waited)
    std::this_thread::sleep_for(10ms);
  std::this_thread::sleep_for(200ms);  // For the other threads
  ::kill(process, SIGCONT);
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace symres::wine
