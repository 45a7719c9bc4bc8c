#pragma once

#include "cli/output/console.hpp"

namespace symres::cli {

class ShellConsole final : public Console {
 public:
  [[nodiscard]] bool is_terminal() const override;
  [[nodiscard]] bool has_failed() const override { return failed_; }

 private:
  void write_result(std::string_view text) override;
  void write_diagnostic(std::string_view text) override;
  void write_progress(std::string_view text) override;

  bool failed_ = false;
};

}  // namespace symres::cli
