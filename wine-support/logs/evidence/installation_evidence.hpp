#pragma once

#include "wine-support/logs/evidence/clues.hpp"

namespace symres::wine {

class LoggedModule;

// Holds what the modules of one run say about each Wine installation on this machine. An installation's files
// were built together, so refuting one refutes them all, and their agreements add up.
class InstallationEvidence {
 public:
  struct Verdict {
    unsigned strength = 0;
    std::string refutation;  // Empty unless a module has refuted the installation

    // Whether the evidence confirms the installation. `is_local` says that the log was written on this
    // machine, with a prefix that this Wine maintains.
    [[nodiscard]] bool is_confirmed(bool is_local) const;
  };

  // Remembers a module that has clues which have not been checked yet.
  void note_unchecked(std::weak_ptr<LoggedModule> module);
  std::vector<std::weak_ptr<LoggedModule>> take_unchecked() { return std::exchange(unchecked_, {}); }

  void support(const std::string& installation, unsigned strength);
  void refute(const std::string& installation, const std::string& why);
  [[nodiscard]] const Verdict& verdict_on(const std::string& installation) { return verdicts_[installation]; }
  // Returns a counter that changes whenever a verdict may have changed.
  [[nodiscard]] uint64_t generation() const { return generation_; }

 private:
  std::vector<std::weak_ptr<LoggedModule>> unchecked_;
  std::map<std::string, Verdict> verdicts_;
  uint64_t generation_ = 0;
};

// Whether a module of this name is always Wine's own, because no replacement for it can work.
bool is_always_builtin(std::string_view name);

}  // namespace symres::wine
