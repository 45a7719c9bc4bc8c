#include "wine-support/launch/crash_dialog.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

constexpr const char* kKey = R"(HKCU\Software\Wine\WineDbg)";
constexpr const char* kValue = "ShowCrashDialog";

// Runs Wine's `reg`, and returns what it printed, or nothing if it failed.
std::optional<std::string> reg(Launch wine, const std::vector<std::string>& arguments) {
  // A pipe would stay open in the services that this may start.
  const FileDescriptor output(::memfd_create("reg", MFD_CLOEXEC));
  wine.words.emplace_back("reg");
  wine.words.insert(wine.words.end(), arguments.begin(), arguments.end());
  wine.environment["WINEDEBUG"] = "-all";
  wine.output = output.get();
  const auto child = start(wine);
  if (!child || wait_for_exit(*child, true) != 0) return std::nullopt;
  return read_file(fmt::format("/proc/self/fd/{}", output.get())).value_or("");
}

bool set_value(const Launch& wine, std::string_view type, std::string_view value) {
  return reg(wine, {"add", kKey, "/v", kValue, "/t", std::string(type), "/d", std::string(value), "/f"})
      .has_value();
}

void run_helper(const Launch& wine, const FileDescriptor& ready, const FileDescriptor& lifeline) {
  ::setsid();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const FileDescriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  for (int number = 0; number < 3; ++number) ::dup2(nothing.get(), number);

  const std::optional<std::string> before = reg(wine, {"query", kKey});
  const auto listed = before ? after(*before, kValue) : std::nullopt;
  const auto old =
      listed ? split(listed->substr(0, listed->find('\n')), " \t\r") : std::vector<std::string_view>();
  const bool was_off = old.size() == 2 && old[1] == "0x0";
  const bool changed = !was_off && set_value(wine, "REG_DWORD", "0");
  write_all(ready.get(), changed || was_off ? "y" : "n");
  if (!changed) return;

  char byte = 0;
  while (::read(lifeline.get(), &byte, 1) < 0 && errno == EINTR) {
  }
  if (!old.empty()) {
    set_value(wine, old.front(), old.size() > 1 ? old[1] : "");
  } else if (before) {
    reg(wine, {"delete", kKey, "/v", kValue, "/f"});
  } else {
    reg(wine, {"delete", kKey, "/f"});
  }
}

}  // namespace

CrashDialogOff::CrashDialogOff(const Launch& wine) {
  auto ready = make_pipe();
  auto lifeline = make_pipe();
  if (!ready || !lifeline) return;
  helper_ = ::fork();
  if (helper_ == 0) {
    lifeline->write_end = FileDescriptor();
    run_helper(wine, ready->write_end, lifeline->read_end);
    std::_Exit(EXIT_SUCCESS);
  }
  ready->write_end = FileDescriptor();
  helper_pipe_ = std::move(lifeline->write_end);
  char answer = 0;
  worked_ = ::read(ready->read_end.get(), &answer, 1) == 1 && answer == 'y';
}

CrashDialogOff::~CrashDialogOff() {
  helper_pipe_ = FileDescriptor();
  if (helper_ > 0) wait_for_exit(helper_, true);
}

}  // namespace symres::wine
