#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "wine-support/modules/workspace.hpp"

namespace symres::cli {

enum class ColorChoice : uint8_t { automatic, always, never };

// Takes a command's output, for the process's own streams or for a debugger.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  virtual ~Console() = default;

  // Prints a result. The caller must have made its untrusted parts printable.
  void print(std::string_view text);
  void flush();

  // Each of these prints one line on standard error, and makes it printable.
  void error(std::string_view message) { say("symres: ", message); }
  void warn(std::string_view message) { say("symres: warning: ", message); }
  void note(std::string_view message) { say("symres: ", message); }

  [[nodiscard]] virtual bool is_terminal() const = 0;
  // Whether a result was lost, as on a full disk.
  [[nodiscard]] virtual bool has_failed() const { return false; }
  void choose_color(ColorChoice choice) { color_choice_ = choice; }
  // Whether results are to be coloured. This is the one place that decides it.
  [[nodiscard]] bool has_color() const;
  // Returns callbacks by which the lower layers reach this console.
  wine::Diagnostics diagnostics();

  // Shows how far a long job has come, where that can be shown. The next output removes it.
  void show_progress(std::string_view what, double fraction);
  void end_progress();

 protected:
  // Whether the user has left colours on in the program that shows the output.
  [[nodiscard]] virtual bool allows_color() const { return true; }
  virtual void write_result(std::string_view text) = 0;
  virtual void write_diagnostic(std::string_view text) = 0;
  // Writes text that replaces a terminal's last line. It must not go anywhere but to a terminal.
  virtual void write_progress(std::string_view text) = 0;

 private:
  void clear_progress();
  void say(std::string_view lead, std::string_view message);

  std::string buffer_;
  ColorChoice color_choice_ = ColorChoice::automatic;
  bool progress_shown_ = false;
  std::optional<std::chrono::steady_clock::time_point> next_progress_;
};

}  // namespace symres::cli
