#include "wine-support/logs/evidence/file_evidence.hpp"

#include <numeric>

#include "core/resolve/control_flow.hpp"
#include "wine-support/logs/evidence/outline_checks.hpp"

namespace symres::wine {
namespace {

// Shifts are tried up to this distance. A clue that fits nowhere else this near is unlikely to fit by chance
// after a larger move either.
constexpr int64_t kLongestShift = 4096;
// A file needs this much agreement before any of it is confirmed, or a doubt about it is overruled.
constexpr unsigned kLeastStrength = strength::kDataAddress;

}  // namespace

Finding FileEvidence::add(const Clue& clue) {
  using enum Finding::Verdict;
  if (contradiction_) return {};
  const auto* code = std::get_if<CodeClue>(&clue);
  Finding finding = code != nullptr ? checks_.check(*code) : check_headers(std::get<HeaderClue>(clue), file_);
  const bool is_size = code == nullptr && std::holds_alternative<clue::ImageSize>(std::get<HeaderClue>(clue));
  // A frame that its caller confirms is real, so the file is wrong if it has no call before that frame.
  const auto* call = code != nullptr ? std::get_if<clue::Call>(code) : nullptr;
  if (call != nullptr && finding.verdict == agrees && frame_doubt_ && is_contradicted_at(call->callee + 1))
    finding = Finding::against(contradicts, frame_doubt_->why);
  if (finding.verdict == agrees) {
    constexpr unsigned kAmple = 1U << 20;
    strength_ = std::min(strength_ + finding.strength, kAmple);
    is_identified_ |= finding.strength == strength::kIdentity && file_.wine_build.empty();
    size_agrees_ |= is_size;
    if (call != nullptr && !is_identified_) {
      callees_.emplace(call->offset, call->callee);
      if (const Finding* doubt = dispute_at(call->offset)) dispute(call->callee, *doubt);
    }
    if (code != nullptr && !is_identified_ && confirmed_until_ < position_of(*code)) {
      supports_.emplace(position_of(*code), Support{*code, finding});
      shifts_from_.clear();
    }
  } else if (finding.verdict == doubtful_callee) {
    if (!frame_doubt_) frame_doubt_ = finding;
    dispute(*code, finding);
  } else if (finding.verdict == doubtful_frame) {
    if (!frame_doubt_) frame_doubt_ = finding;
    if (is_size) size_doubt_ = finding;
    if (code != nullptr)
      contradicted_.insert(std::visit([](const auto& logged) { return logged.offset; }, *code));
  } else if (finding.verdict == doubtful_code) {
    code_doubts_.emplace(position_of(*code), finding);
    // Functions may have changed places, though the code above them has not moved.
    dispute(*code, finding);
  } else if (finding.is_against()) {
    contradiction_ = finding;
  }
  return finding;
}

// Marks the code that a clue is about as disputed. If a call leads elsewhere, either end may be the wrong
// one.
void FileEvidence::dispute(const CodeClue& clue, const Finding& finding) {
  std::visit([&](const auto& logged) { dispute(logged.offset, finding); }, clue);
  if (const auto* call = std::get_if<clue::Call>(&clue)) dispute(call->callee, finding);
}

// Marks the code at an offset as disputed. A function that has moved takes its calls along, so what it calls
// is in doubt too.
void FileEvidence::dispute(ModuleOffset offset, const Finding& finding) {
  for (std::vector pending = {offset}; !pending.empty();) {
    const ModuleOffset next = pending.back();
    pending.pop_back();
    if (!disputed_.emplace(next, finding).second) continue;
    for (auto call = callees_.lower_bound(next); call != callees_.upper_bound(next + 1); ++call)
      pending.push_back(call->second);
  }
}

const Finding* FileEvidence::dispute_at(ModuleOffset offset) const {
  // For a return address, the clue is about the byte before it.
  const auto found = disputed_.lower_bound(offset - 1);
  return is_identified_ || found == disputed_.end() || found->first > offset ? nullptr : &found->second;
}

const Finding* FileEvidence::refusal() {
  if (contradiction_) return &*contradiction_;
  if (is_identified_) return nullptr;
  if (frame_doubt_ && strength_ < kLeastStrength) return &*frame_doubt_;
  std::erase_if(code_doubts_,
                [&](const auto& doubt) { return confidence_at(doubt.first) == Confidence::confirmed; });
  return code_doubts_.empty() ? nullptr : &code_doubts_.begin()->second;
}

// Returns the distances by which the code at `offset` may have moved. Functions move by multiples of their
// alignment, which their neighbours show.
std::vector<int64_t> FileEvidence::possible_shifts(ModuleOffset offset) const {
  constexpr int64_t kSampleReach = 256;
  constexpr int64_t kSampleStep = 32;
  uint64_t alignment = 16;
  std::set<ModuleOffset> starts;
  for (int64_t distance = -kSampleReach; distance <= kSampleReach; distance += kSampleStep) {
    const auto function = function_at(*file_.module, offset + distance);
    if (function && function->entry == function->range.begin && starts.insert(function->entry).second)
      alignment = std::gcd(alignment, function->entry.value);
  }
  // A single aligned function may be so by chance.
  const auto before =
      starts.size() == 1 ? file_.module->table().nearest_before(*starts.begin() - 1) : std::nullopt;
  if (before) alignment = std::gcd(alignment, before->start.value);
  const auto step = static_cast<int64_t>(starts.empty() ? 1 : alignment);
  std::vector<int64_t> shifts;
  for (int64_t shift = -kLongestShift; shift <= kLongestShift; shift += step) {
    if (shift != 0 && file_.module->image().layout().is_code(offset + shift - 1)) shifts.push_back(shift);
  }
  return shifts;
}

void FileEvidence::rule_out_shifts() {
  if (supports_.empty() || !shifts_from_.empty()) return;
  std::vector<int64_t> shifts = possible_shifts(supports_.begin()->first);
  for (auto support = supports_.begin(); support != supports_.end();) {
    const ModuleOffset position = support->first;
    // The strongest clue rules out the most, which spares the others their work.
    std::vector<const Support*> here;
    for (; support != supports_.end() && support->first == position; ++support)
      here.push_back(&support->second);
    std::ranges::sort(here, std::greater<>(), [](const Support* s) { return s->finding.strength; });
    for (const Support* each : here)
      std::erase_if(shifts, [&](int64_t shift) {
        return !checks_.agrees_when_shifted(each->clue, each->finding, shift);
      });
    shifts_from_[position] = shifts;
    if (!shifts.empty()) continue;
    confirmed_until_ = position;
    supports_.erase(supports_.lower_bound(position), supports_.end());
    return;
  }
}

bool FileEvidence::has_ambiguous_fault(OffsetRange function) const {
  return std::ranges::any_of(supports_, [&](const auto& entry) {
    const auto& [clue, finding] = entry.second;
    return function.contains(entry.first) && std::holds_alternative<clue::Fault>(clue) &&
           finding.strength >= strength::kDataAddress;
  });
}

FileEvidence::Confidence FileEvidence::confidence_at(ModuleOffset offset) {
  if (is_identified_) return Confidence::confirmed;
  if (strength_ < kLeastStrength) return Confidence::unchecked;
  if (confirmed_until_ < offset) rule_out_shifts();
  if (offset <= confirmed_until_) return Confidence::confirmed;
  // A return address may lie just past its function.
  auto function = function_at(*file_.module, offset);
  if (!function) function = function_at(*file_.module, offset - 1);
  const OffsetRange range = function ? function->range : OffsetRange::of_size(offset, 1);
  if (range.begin <= confirmed_until_) return Confidence::confirmed;
  const auto allowed = shifts_from_.lower_bound(range.begin);
  if (allowed == shifts_from_.end()) return Confidence::unchecked;
  int64_t nearest = INT64_MAX;
  for (const int64_t shift : allowed->second) {
    if (!range.contains(offset + shift)) nearest = std::min(nearest, std::abs(shift));
  }
  if (nearest == INT64_MAX) return Confidence::confirmed;
  if (nearest > kLongestSmallShift) return Confidence::likely;
  return has_ambiguous_fault(range) ? Confidence::ambiguous : Confidence::unchecked;
}

}  // namespace symres::wine
