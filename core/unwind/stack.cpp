#include "core/unwind/stack.hpp"

namespace symres::unwind {

std::string_view word_for(StopReason reason) {
  constexpr std::array<std::string_view, 9> kWords = {
      "outermost",      "unreadable-stack", "bad-return-address", "loop",    "missing-module",
      "no-unwind-info", "unknown-wine",     "no-registers",       "too-deep"};
  return kWords[static_cast<size_t>(reason)];
}

std::vector<Fold> find_folds(std::span<const RuntimeAddress> frames, size_t shortest) {
  constexpr size_t kLongestPeriod = 256;
  std::vector<Fold> folds;
  // Where the last run of each period ended, so that no frame is compared twice.
  std::vector<size_t> run_end(kLongestPeriod + 1);
  for (size_t start = 0; start < frames.size();) {
    Fold best;
    for (size_t period = 1; period <= kLongestPeriod && start + period < frames.size(); ++period) {
      size_t& end = run_end[period];
      end = std::max(end, start + period);
      while (end < frames.size() && frames[end] == frames[end - period]) ++end;
      const size_t count = align_down(end - start - period, period);
      if (count > best.count) best = {start + period, count, period};
    }
    if (best.count >= shortest) folds.push_back(best);
    start = best.count >= shortest ? best.first + best.count : start + 1;
  }
  return folds;
}

}  // namespace symres::unwind
