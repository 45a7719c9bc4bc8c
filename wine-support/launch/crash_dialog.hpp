#pragma once

#include "core/base/child_process.hpp"

namespace symres::wine {

// Turns winedbg's dialog off, so that it prints its report, for as long as this object lives.
//
// Only the registry can do that. A helper process makes the change and undoes it when our end of a
// pipe closes, which it does even if we are killed.
class CrashDialogOff {
 public:
  // Turns the dialog off. `wine` has the program and the environment of the prefix.
  explicit CrashDialogOff(const Launch& wine);
  CrashDialogOff(const CrashDialogOff&) = delete;
  CrashDialogOff& operator=(const CrashDialogOff&) = delete;
  ~CrashDialogOff();

  [[nodiscard]] bool has_worked() const { return worked_; }

 private:
  pid_t helper_ = -1;
  FileDescriptor helper_pipe_;
  bool worked_ = false;
};

}  // namespace symres::wine
