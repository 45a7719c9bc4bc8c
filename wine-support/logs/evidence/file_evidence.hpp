#pragma once

#include <set>

#include "wine-support/logs/evidence/code_checks.hpp"

namespace symres::wine {

// Holds what all clues so far say about one file that a module could be.
//
// A small edit leaves the code before it in place and moves all that follows, so a clue says nothing about
// the code above it. An address is therefore confirmed only by the clues at or above it, and only if they fit
// at no other place nearby. In a wrong build, the code that the log is really about is such another place.
class FileEvidence {
 public:
  enum class Confidence : uint8_t {
    confirmed,
    likely,     // The clues fit elsewhere too, but not nearby
    unchecked,  // Nothing speaks against the address, and too little for it
    ambiguous,  // The faulting instruction fits here and nearby too
  };

  explicit FileEvidence(CandidateFile file) : file_(std::move(file)), checks_(*file_.module) {}

  [[nodiscard]] const CandidateFile& file() const { return file_; }
  [[nodiscard]] CodeChecks& checks() { return checks_; }

  Finding add(const Clue& clue);
  // Returns why the file is not the module's, or null if it may be.
  const Finding* refusal();
  // Returns a doubt that did not refuse the file, or null. Only confirmed addresses may then be named.
  [[nodiscard]] const Finding* overruled_doubt() const { return frame_doubt_ ? &*frame_doubt_ : nullptr; }
  // Returns the doubt that the log has a larger image than the file, or null.
  [[nodiscard]] const Finding* size_doubt() const { return size_doubt_ ? &*size_doubt_ : nullptr; }
  [[nodiscard]] unsigned strength() const { return strength_; }
  [[nodiscard]] bool size_agrees() const { return size_agrees_; }
  // Whether the file lacks the call that the log returns from here, though it is not refused for that.
  [[nodiscard]] bool is_contradicted_at(ModuleOffset offset) const { return contradicted_.contains(offset); }
  // Returns a clue that speaks against the code here, though the file is not refused for it; or null.
  [[nodiscard]] const Finding* dispute_at(ModuleOffset offset) const;
  Confidence confidence_at(ModuleOffset offset);

 private:
  struct Support {
    CodeClue clue;
    Finding finding;
  };

  [[nodiscard]] std::vector<int64_t> possible_shifts(ModuleOffset offset) const;
  void dispute(const CodeClue& clue, const Finding& finding);
  void dispute(ModuleOffset offset, const Finding& finding);
  void rule_out_shifts();
  [[nodiscard]] bool has_ambiguous_fault(OffsetRange function) const;

  CandidateFile file_;
  CodeChecks checks_;
  unsigned strength_ = 0;
  bool is_identified_ = false;
  bool size_agrees_ = false;
  std::optional<Finding> contradiction_;
  std::optional<Finding> frame_doubt_;
  std::optional<Finding> size_doubt_;
  std::map<ModuleOffset, Finding> code_doubts_;
  std::map<ModuleOffset, Finding> disputed_;
  std::multimap<ModuleOffset, ModuleOffset> callees_;  // By return address, for the calls that agree
  std::set<ModuleOffset> contradicted_;
  std::multimap<ModuleOffset, Support, std::greater<>> supports_;  // Those above `confirmed_until_`
  std::optional<ModuleOffset> confirmed_until_;
  // For each position, the shifts that all clues at or above it allow. It is empty when it is out of date.
  std::map<ModuleOffset, std::vector<int64_t>> shifts_from_;
};

}  // namespace symres::wine
