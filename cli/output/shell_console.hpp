#pragma once

#include "cli/output/console.hpp"

namespace symres::cli {

// Writes to the process's own streams.
class ShellConsole final : public Console {
 public:
  // Creates a console whose results go to the descriptor `results`.
  explicit ShellConsole(int results) : results_(results) {}

  [[nodiscard]] bool is_terminal() const override;
  [[nodiscard]] bool has_failed() const override { return failed_; }

 private:
  void write_result(std::string_view text) override;
  void write_diagnostic(std::string_view text) override;
  void write_progress(std::string_view text) override;

  int results_;
  bool failed_ = false;
};

}  // namespace symres::cli
