#include "wine-support/launch/traced_run.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>

#include "core/base/text.hpp"
#include "wine-support/logs/text/trace_line.hpp"

namespace symres::wine {
namespace {

constexpr std::array<std::string_view, 3> kChannels = {"loaddll", "seh", "unwind"};

// Tells which trace lines the user's own WINEDEBUG would have let through.
class UserChannels {
 public:
  explicit UserChannels(std::string setting) : setting_(std::move(setting)) {}

  [[nodiscard]] bool wants(const TraceLine& trace) const {
    if (trace.thread.thread == 0 || std::ranges::count(kChannels, trace.channel) == 0) return true;
    bool wanted = trace.level == "err" || trace.level == "fixme";
    for (const std::string_view item : split(setting_, ",")) {
      const size_t sign = item.find_first_of("+-");
      const std::string_view level = sign == std::string_view::npos ? "" : item.substr(0, sign);
      const std::string_view channel = item.substr(sign + 1);
      if ((level.empty() || level == trace.level) && (channel == "all" || channel == trace.channel)) {
        wanted = sign == std::string_view::npos || item[sign] == '+';
      }
    }
    return wanted;
  }

 private:
  std::string setting_;
};

// Passes on one of the program's output streams. Both streams go to one reader, so that gets whole lines
// only.
class StreamForwarder {
 public:
  StreamForwarder(FileDescriptor from, int to, const UserChannels* filter, const TraceReader& reader)
      : from_(std::move(from)), to_(to), filter_(filter), reader_(reader) {}

  [[nodiscard]] int descriptor() const { return from_.get(); }

  void pump() {
    std::array<char, 65536> piece;
    const ssize_t count = ::read(from_.get(), piece.data(), piece.size());
    if (count < 0 && errno == EINTR) return;
    if (count <= 0) from_ = FileDescriptor();
    if (count > 0) pending_.append(piece.data(), count);

    std::string shown;
    std::string_view rest = pending_;
    for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      const std::string_view line = rest.substr(0, end + 1);
      const auto trace = filter_ == nullptr ? std::nullopt : parse_trace_line(line.substr(already_shown_));
      shown += line.substr(already_shown_,
                           trace && !filter_->wants(*trace) ? trace->start : std::string_view::npos);
      reader_.read(line);
      already_shown_ = 0;
      rest.remove_prefix(line.size());
    }
    pending_.erase(0, pending_.size() - rest.size());
    // Wine writes a trace line at once, so an unfinished line is the program's, such as a prompt.
    pollfd more{.fd = from_.get(), .events = POLLIN};
    if (filter_ == nullptr || pending_.size() > kLongestLine || ::poll(&more, 1, 0) == 0 || !from_) {
      shown += std::string_view(pending_).substr(std::exchange(already_shown_, pending_.size()));
    }
    if (pending_.size() > kLongestLine) pending_.resize(already_shown_ = 0);
    // If nobody reads, the program must find that out as it would have without us.
    if (!write_all(to_, shown)) from_ = FileDescriptor();
  }

 private:
  FileDescriptor from_;
  int to_;
  const UserChannels* filter_;
  const TraceReader& reader_;
  std::string pending_;
  size_t already_shown_ = 0;
};

std::atomic<pid_t> running_child = 0;

// Forwards signals to the program, except those that the terminal sends to it anyway.
void forward_signals_to(pid_t child) {
  running_child = child;
  for (const int signal : {SIGINT, SIGQUIT, SIGPIPE}) static_cast<void>(std::signal(signal, SIG_IGN));
  for (const int signal : {SIGTERM, SIGHUP}) {
    static_cast<void>(std::signal(signal, [](int received) {
      if (running_child != 0) ::kill(running_child, received);
    }));
  }
}

int relay_until_exit(pid_t child, std::array<StreamForwarder, 2>& relays, const TraceReader& reader) {
  using std::chrono::steady_clock;
  constexpr int kStepMilliseconds = 50;
  std::optional<int> status;
  steady_clock::time_point ended;
  while (relays[0].descriptor() >= 0 || relays[1].descriptor() >= 0) {
    std::array<pollfd, 2> waiting = {{{relays[0].descriptor(), POLLIN}, {relays[1].descriptor(), POLLIN}}};
    const int ready = ::poll(waiting.data(), waiting.size(), kStepMilliseconds);
    for (size_t i = 0; i < relays.size(); ++i) {
      if (waiting[i].revents != 0) relays[i].pump();
    }
    if (!status) {
      status = wait_for_exit(child, false);
      ended = steady_clock::now();
      continue;
    }
    // Wine's services inherit the pipes and outlive the program, so their end may never come.
    running_child = 0;
    const bool drained = ready == 0 && !reader.is_inside_report();
    if (drained || steady_clock::now() - ended > std::chrono::seconds(2)) break;
  }
  if (!status) status = wait_for_exit(child, true);
  running_child = 0;
  return status.value_or(EXIT_FAILURE);
}

}  // namespace

Result<int> run_traced(Launch wine, const std::vector<std::string>& program, const TraceReader& reader) {
  auto output = make_pipe();
  auto errors = make_pipe();
  if (!output || !errors) return failure_of(output ? errors : output);

  // Unset, Wine's own default applies, except that distributions' scripts hide the fixmes.
  const std::string asked = environment("WINEDEBUG").empty() ? "fixme-all" : environment("WINEDEBUG");
  const UserChannels user_channels(asked);
  std::string channels = asked + ",+pid,err+virtual";
  for (const std::string_view channel : kChannels) channels += fmt::format(",+{}", channel);
  wine.environment["WINEDEBUG"] = channels;
  wine.words.insert(wine.words.end(), program.begin(), program.end());
  wine.input = STDIN_FILENO;
  wine.output = output->write_end.get();
  wine.error = errors->write_end.get();
  const auto child = start(wine);
  if (!child) return failure_of(child);
  output->write_end = FileDescriptor();
  errors->write_end = FileDescriptor();
  forward_signals_to(*child);

  std::array relays = {StreamForwarder(std::move(errors->read_end), STDERR_FILENO, &user_channels, reader),
                       StreamForwarder(std::move(output->read_end), STDOUT_FILENO, nullptr, reader)};
  return relay_until_exit(*child, relays, reader);
}

}  // namespace symres::wine
