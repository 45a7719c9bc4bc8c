#pragma once

#include "wine-support/perf/profile.hpp"

namespace symres::wine {

// Adds up the samples of `perf script` by their stacks, as flame-graph tools read them.
class FoldedStacks {
 public:
  // Starts with no samples. `warn` is called once for each reason why frames have no name.
  FoldedStacks(Profile& profile, Warn warn) : profile_(profile), warn_(std::move(warn)) {}

  void read(std::string_view line);
  // Adds each stack's periods under COMMAND;OUTERMOST;...;INNERMOST. Only the first kind of event counts.
  void finish(std::map<std::string, uint64_t>& totals);
  [[nodiscard]] bool has_frames() const { return has_frames_; }

 private:
  void add_frame(const perf::Frame& frame, const std::shared_ptr<const Answer>& answer);
  void keep_first_frames(size_t count);
  void end_sample();

  Profile& profile_;
  Warn warn_;
  std::string event_;
  std::optional<uint64_t> period_;  // The current sample's period, if that sample counts
  std::string command_;
  std::string frames_;  // Innermost first, each with its ';' before it
  std::vector<size_t> frame_starts_;
  bool in_chain_ = false;
  // If `frames_` ends in inlined calls that perf found, this holds their address and how many frames precede
  // them.
  std::optional<std::pair<uint64_t, size_t>> inlined_;
  bool has_frames_ = false;
  std::unordered_map<std::string, uint64_t> totals_;
  std::set<std::string, std::less<>> said_;
};

}  // namespace symres::wine
