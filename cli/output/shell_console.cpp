#include "cli/output/shell_console.hpp"

#include <unistd.h>

#include "core/base/file.hpp"

namespace symres::cli {

bool ShellConsole::is_terminal() const { return ::isatty(results_) != 0; }

void ShellConsole::write_result(std::string_view text) {
  if (failed_ || write_all(results_, text)) return;
  failed_ = true;
  // A reader that has closed the pipe deserves no message, even where SIGPIPE is ignored.
  if (errno != EPIPE)
    write_diagnostic(fmt::format("symres: cannot write the output: {}\n", system_error_text()));
}

void ShellConsole::write_diagnostic(std::string_view text) { write_all(STDERR_FILENO, text); }

void ShellConsole::write_progress(std::string_view text) {
  if (::isatty(STDERR_FILENO) != 0) write_all(STDERR_FILENO, text);
}

}  // namespace symres::cli
