#pragma once

#include "wine-support/logs/state/exceptions.hpp"

namespace symres::wine {

// Says what is at an address in a log.
struct Explanation {
  std::shared_ptr<const Answer> answer;
  LogOrigin origin;
};

// Looks addresses up.
class Explainer {
 public:
  // `known` has the modules that the user gave, and may be empty. Those of a process or a core are
  // facts; the bases of mere files are assumptions.
  Explainer(ModuleFiles& files, const AddressSpace& known, bool known_is_process, NameStyle style)
      : files_(files), known_(known), known_is_process_(known_is_process), style_(style) {}

  // Forgets what earlier logs said about the user's files.
  void begin_log();
  // Checks the user's files against the addresses that the log places in no module.
  void gather_clues(std::span<const LogAddress> addresses);
  // Nothing if it is not worth a line.
  std::optional<Explanation> explain(const LogAddress& logged);
  CrashReport summarise(const LoggedException& exception);

 private:
  [[nodiscard]] ModulePointer assumed_at(RuntimeAddress address) const;
  std::shared_ptr<const Answer> answer_from_known(const LogAddress& logged);

  ModuleFiles& files_;
  const AddressSpace& known_;
  bool known_is_process_;
  NameStyle style_;
  std::vector<ModulePointer> assumed_;  // The files of `known_`, unless it is a process
  bool said_why_unplaced_ = false;
};

}  // namespace symres::wine
