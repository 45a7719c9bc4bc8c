#include "wine-support/perf/folded_stacks.hpp"

#include <ranges>

#include "core/model/names.hpp"

namespace symres::wine {
namespace {

void append_frame_name(std::string& out, std::string_view name) {
  const auto start = static_cast<ptrdiff_t>(out.size() + 1);
  append_printable(out += ';', name);
  std::replace(out.begin() + start, out.end(), ';', ':');
}

// Returns a frame's names as a folded stack has them. A function without a name is called by its start, so
// that its samples add up.
const std::string& folded_names_of(const Answer& answer) {
  const Location& location = answer.location;
  if (!answer.rendered.empty()) return answer.rendered;
  if (!location.has_name())
    append_frame_name(answer.rendered, location.module + "!" + location.symbol->display_name());
  for (const symres::Frame& frame : location.frames | std::views::reverse) {
    if (!frame.function.empty()) append_frame_name(answer.rendered, without_parameters(frame.function));
  }
  return answer.rendered;
}

}  // namespace

void FoldedStacks::read(std::string_view line) {
  const perf::Line parsed = perf::parse_line(line);
  const auto answer = profile_.read(parsed);
  if (const auto* sample = std::get_if<perf::Sample>(&parsed)) {
    end_sample();
    if (event_.empty()) event_ = sample->event;
    if (sample->event == event_) {
      period_ = sample->period;
      append_frame_name(command_, sample->command);
    } else if (said_.emplace(sample->event).second) {
      warn_(fmt::format("samples of {} are left out, as they do not add up with those of {}", sample->event,
                        event_));
    }
    if (sample->frame) add_frame(*sample->frame, answer);
  } else if (const auto* frame = std::get_if<perf::Frame>(&parsed)) {
    if (!std::exchange(in_chain_, true)) keep_first_frames(0);
    add_frame(*frame, answer);
  }
}

void FoldedStacks::add_frame(const perf::Frame& frame, const std::shared_ptr<const Answer>& answer) {
  if (!period_) return;
  has_frames_ = true;
  const Location* location = answer ? &answer->location : nullptr;
  const bool is_ours =
      location != nullptr && location->symbol != nullptr && (location->has_name() || frame.symbol.empty());
  const bool continues = inlined_ && inlined_->first == frame.address;
  if (continues && is_ours) keep_first_frames(inlined_->second);
  if (!continues || !frame.is_inlined()) inlined_.reset();
  if (frame.is_inlined() && !inlined_) inlined_ = {frame.address, frame_starts_.size()};
  frame_starts_.push_back(frames_.size());
  if (is_ours) {
    frames_ += folded_names_of(*answer);
  } else if (!frame.symbol.empty()) {
    append_frame_name(frames_, without_parameters(frame.symbol));
  } else {
    const std::string_view module =
        location != nullptr && !location->module.empty() ? location->module : base_name(frame.module);
    append_frame_name(frames_, module.starts_with('[') ? std::string(module) : fmt::format("[{}]", module));
    const bool is_whole_module = location != nullptr && location->miss && !location->offset;
    if (is_whole_module && !said_.contains(location->miss->detail))
      warn_(*said_.insert(location->miss->detail).first);
  }
}

void FoldedStacks::keep_first_frames(size_t count) {
  if (count >= frame_starts_.size()) return;
  frames_.resize(frame_starts_[count]);
  frame_starts_.resize(count);
}

void FoldedStacks::end_sample() {
  in_chain_ = false;
  inlined_.reset();
  if (!period_) return;
  size_t end = frames_.size();
  for (const size_t start : frame_starts_ | std::views::reverse)
    command_.append(frames_, start, std::exchange(end, start) - start);
  totals_[command_] += *std::exchange(period_, std::nullopt);
  command_.clear();
  keep_first_frames(0);
}

void FoldedStacks::finish(std::map<std::string, uint64_t>& totals) {
  end_sample();
  for (const auto& [stack, total] : totals_) totals[stack.substr(1)] += total;
}

}  // namespace symres::wine
