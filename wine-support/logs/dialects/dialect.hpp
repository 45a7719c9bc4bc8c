#pragma once

#include "wine-support/logs/state/log_state.hpp"
#include "wine-support/logs/text/trace_line.hpp"
#include "wine-support/perf/profile.hpp"

namespace symres::wine {

// Reads one kind of crash text. Lines come without colour codes, NULs or line ends, but with
// whatever a paste put before them. The first dialect that returns true has the line.
class Dialect {
 public:
  explicit Dialect(LogState& log) : log_(log) {}
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  // False also for a line of its own that is cut short; it may come again with its next line added.
  virtual bool read_trace(const TraceLine& /*trace*/) { return false; }
  // Any line that is not a trace line.
  virtual bool read_line(std::string_view /*line*/) { return false; }

  // The first line whose explanation has to wait for text that is still to come.
  [[nodiscard]] virtual std::optional<uint64_t> waits_from() const { return std::nullopt; }
  // That text will not come.
  virtual void stop_waiting() {}

 protected:
  LogState& log_;
};

// Describes a dialect to the annotator and to the help.
struct DialectInfo {
  // Says which lines are worth offering to a dialect. This spares most dialects most lines.
  struct Prefilter {
    std::vector<std::string_view> trace_channels;  // It is offered the trace lines of these channels
    std::vector<std::string_view> markers;         // It is offered the other lines that contain one of these
    bool wants_every_line = false;                 // It is offered all lines but trace lines
  };

  std::string_view name;  // As the help lists it
  // A line is offered to the dialects in order of falling priority. One that accepts loose forms needs a low
  // one.
  int priority = 0;
  Prefilter prefilter;
  std::unique_ptr<Dialect> (*make)(LogState& log, Profile& profile) = nullptr;
};

// Serves as DialectInfo::make for a dialect that needs only the log.
template <typename Type>
std::unique_ptr<Dialect> make_dialect(LogState& log, Profile& /*profile*/) {
  return std::make_unique<Type>(log);
}

}  // namespace symres::wine
