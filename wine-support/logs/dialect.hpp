#pragma once

#include "wine-support/logs/log_state.hpp"
#include "wine-support/logs/trace_line.hpp"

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

class Profile;

std::unique_ptr<Dialect> make_perf_script_dialect(LogState& log, Profile& profile);
std::unique_ptr<Dialect> make_relay_dialect(LogState& log);
std::unique_ptr<Dialect> make_module_trace_dialect(LogState& log);
std::unique_ptr<Dialect> make_proton_header_dialect(LogState& log);
std::unique_ptr<Dialect> make_exception_trace_dialect(LogState& log);
std::unique_ptr<Dialect> make_unwind_trace_dialect(LogState& log);
std::unique_ptr<Dialect> make_unhandled_message_dialect(LogState& log);
std::unique_ptr<Dialect> make_winedbg_dialect(LogState& log);
std::unique_ptr<Dialect> make_unity_dialect(LogState& log);
std::unique_ptr<Dialect> make_unreal_dialect(LogState& log);
std::unique_ptr<Dialect> make_sanitizer_dialect(LogState& log);
std::unique_ptr<Dialect> make_event_viewer_dialect(LogState& log);
std::unique_ptr<Dialect> make_numbered_frames_dialect(LogState& log);
std::unique_ptr<Dialect> make_module_offset_dialect(LogState& log);

}  // namespace symres::wine
