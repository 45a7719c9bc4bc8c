#pragma once

#include <sys/types.h>

#include <optional>

#include "core/base/file.hpp"

namespace symres {

// Answers small questions in a child process, where a crash or a runaway costs only that answer. The child is
// started by the first question, and ends with this process.
class HelperProcess {
 public:
  using Work = std::string (*)(std::string_view question);
  explicit HelperProcess(Work work) : work_(work) {}

  // Nothing if the work crashed or took too long, or has done so too often. Neither text may be longer than a
  // name.
  std::optional<std::string> ask(std::string_view question);

 private:
  void start();

  Work work_;
  FileDescriptor socket_;
  pid_t owner_ = 0;
  pid_t child_ = 0;
  int deaths_ = 0;
  std::string buffer_;
};

}  // namespace symres
