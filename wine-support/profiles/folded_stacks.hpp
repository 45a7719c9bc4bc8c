#pragma once

#include "wine-support/profiles/profile.hpp"

namespace symres::wine {

// Adds up the samples of `perf script` by their stacks, as flame-graph tools read them.
class FoldedStacks {
 public:
  // `warn` hears once of each reason why frames have no name.
  FoldedStacks(Profile& profile, Warn warn) : profile_(profile), warn_(std::move(warn)) {}

  void read(std::string_view line);
  // COMMAND;OUTERMOST;...;INNERMOST, sorted, with the sum of their periods. Only the first kind of event
  // counts.
  std::map<std::string, uint64_t> finish();

 private:
  void add_frame(const perf::Frame& frame, const std::shared_ptr<const Answer>& answer);
  void end_sample();

  Profile& profile_;
  Warn warn_;
  std::string event_;
  std::optional<uint64_t> period_;  // Of the sample that is being read, if that counts
  std::string command_;
  std::string frames_;  // Innermost first, each with its ';' before it
  std::vector<size_t> frame_starts_;
  std::unordered_map<std::string, uint64_t> totals_;
  std::set<std::string, std::less<>> said_;
};

}  // namespace symres::wine
