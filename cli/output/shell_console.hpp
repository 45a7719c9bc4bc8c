#pragma once

#include <chrono>

#include "cli/output/console.hpp"

namespace symres::cli {

class ShellConsole final : public Console {
 public:
  ShellConsole() = default;
  ~ShellConsole() override { clear_progress(); }

  [[nodiscard]] bool is_terminal() const override;
  void show_progress(std::string_view what, double fraction) override;
  // Whether a result was lost, as on a full disk.
  [[nodiscard]] bool has_failed() const { return failed_; }

 private:
  void write_result(std::string_view text) override;
  void write_diagnostic(std::string_view text) override;
  void clear_progress();

  bool failed_ = false;
  bool progress_shown_ = false;
  std::chrono::steady_clock::time_point next_progress_ =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
};

}  // namespace symres::cli
