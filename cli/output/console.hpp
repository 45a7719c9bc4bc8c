#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace symres::cli {

// Where a command's words go: the process's own streams, or the debugger.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  virtual ~Console() = default;

  // A result. The caller has made untrusted parts printable.
  void print(std::string_view text);
  void flush();

  // One line each, on standard error, made printable here.
  void error(std::string_view message) { say("symres: ", message); }
  void warn(std::string_view message) { say("symres: warning: ", message); }
  void note(std::string_view message) { say("symres: ", message); }

  [[nodiscard]] virtual bool is_terminal() const = 0;
  // Whether a result was lost, as on a full disk.
  [[nodiscard]] virtual bool has_failed() const { return false; }
  void set_color(bool color) { color_ = color; }
  [[nodiscard]] bool has_color() const { return color_; }

  // Shows how far a long job has come, where that can be shown. The next output removes it.
  void show_progress(std::string_view what, double fraction);
  void end_progress();

 protected:
  virtual void write_result(std::string_view text) = 0;
  virtual void write_diagnostic(std::string_view text) = 0;
  // The text rewrites a terminal's last line, and is for nothing else.
  virtual void write_progress(std::string_view text) = 0;

 private:
  void clear_progress();
  void say(std::string_view lead, std::string_view message);

  std::string buffer_;
  bool color_ = false;
  bool progress_shown_ = false;
  std::optional<std::chrono::steady_clock::time_point> next_progress_;
};

}  // namespace symres::cli
