#pragma once

#include "wine-support/logs/crashes.hpp"

namespace symres::wine {

struct Explanation {
  uint64_t line = 0;
  FoundBy found_by = FoundBy::trace;
  std::shared_ptr<const Answer> answer;
  std::string label;
  bool possible_caller =
      false;               // A word that follows a call: it may be a frame, or left from an earlier call
  std::string false_name;  // What the log wrongly calls the function
};

struct MissingSymbols {
  std::string module;
  Miss miss;
  std::string advice;
};

struct Summary {
  uint64_t line = 0;
  bool fatal = true;
  std::optional<uint32_t> code;
  std::string description;
  ThreadId thread;
  std::optional<RuntimeAddress> address;
  bool handled = false;
  std::vector<Explanation> stack;
  std::vector<Explanation> possible_callers;  // Those that the stack lacks
  std::vector<MissingSymbols> missing;
  std::map<uint32_t, uint64_t> survived;  // In the whole log
  uint64_t omitted_frames = 0;            // Those past the limit of `stack`
};

// Looks mentions up.
class Explainer {
 public:
  // `known` has the modules that the user gave, and may be empty. Those of a process or a core are
  // facts; the bases of mere files are assumptions.
  Explainer(ModuleFiles& files, const AddressSpace& known, bool known_is_process, NameStyle style)
      : files_(files), known_(known), known_is_process_(known_is_process), style_(style) {}

  // Forgets what earlier logs said about the user's files.
  void begin_log();
  // Checks the user's files against the addresses that the log places in no module.
  void gather_clues(std::span<const Mention> mentions);
  // Nothing if it is not worth a line.
  std::optional<Explanation> explain(const Mention& mention);
  Summary summarise(const Exception& exception);

 private:
  [[nodiscard]] ModulePointer assumed_at(RuntimeAddress address) const;
  std::shared_ptr<const Answer> answer_from_known(const Mention& mention);

  ModuleFiles& files_;
  const AddressSpace& known_;
  bool known_is_process_;
  NameStyle style_;
  std::vector<ModulePointer> assumed_;  // The files of `known_`, unless it is a process
  bool said_why_unplaced_ = false;
};

}  // namespace symres::wine
