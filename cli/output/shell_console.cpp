#include "cli/output/shell_console.hpp"

#include <unistd.h>

#include "core/base/file.hpp"
#include "core/base/text.hpp"

namespace symres::cli {

bool ShellConsole::is_terminal() const { return ::isatty(STDOUT_FILENO) != 0; }

void ShellConsole::write_result(std::string_view text) {
  if (progress_shown_ && is_terminal()) clear_progress();
  if (failed_ || write_all(STDOUT_FILENO, text)) return;
  failed_ = true;
  write_diagnostic(fmt::format("symres: cannot write the output: {}\n", system_error_text()));
}

void ShellConsole::write_diagnostic(std::string_view text) {
  clear_progress();
  write_all(STDERR_FILENO, text);
}

void ShellConsole::show_progress(std::string_view what, double fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_progress_) return;
  next_progress_ = now + std::chrono::milliseconds(100);
  if (::isatty(STDERR_FILENO) == 0) return;
  constexpr int kWidth = 30;
  const std::string bar(static_cast<size_t>(std::clamp(fraction, 0.0, 1.0) * kWidth), '#');
  write_all(STDERR_FILENO, fmt::format("\r[{:<{}}] {:3.0f}% {}\x1b[K", bar, kWidth, fraction * 100,
                                       printable(what.substr(0, 40))));
  progress_shown_ = true;
}

void ShellConsole::clear_progress() {
  if (std::exchange(progress_shown_, false)) write_all(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace symres::cli
