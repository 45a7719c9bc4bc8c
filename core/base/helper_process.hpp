#pragma once

#include <sys/types.h>

#include <optional>

#include "core/base/forked_child.hpp"

namespace symres {

// Answers small questions in a child process, where a crash or a runaway costs only that answer. The child is
// started by the first question, and ends with this process.
class HelperProcess {
 public:
  using Work = std::string (*)(std::string_view question);
  explicit HelperProcess(Work work) : work_(work) {}

  // Returns the answer, or nothing if the work crashed or took too long, or has done so too often. Neither
  // text may
  // be longer than a symbol's name.
  std::optional<std::string> ask(std::string_view question);

 private:
  Work work_;
  std::optional<ForkedChild> child_;
  int deaths_ = 0;
};

}  // namespace symres
