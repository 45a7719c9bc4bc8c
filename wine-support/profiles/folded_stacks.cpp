#include "wine-support/profiles/folded_stacks.hpp"

#include <ranges>

#include "core/model/names.hpp"

namespace symres::wine {
namespace {

void append_frame_name(std::string& out, std::string_view name) {
  const auto start = static_cast<ptrdiff_t>(out.size() + 1);
  append_printable(out += ';', name);
  std::replace(out.begin() + start, out.end(), ';', ':');
}

// A function without a name goes by its start, so that its samples come together.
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
    add_frame(*frame, answer);
  }
}

void FoldedStacks::add_frame(const perf::Frame& frame, const std::shared_ptr<const Answer>& answer) {
  if (!period_) return;
  frame_starts_.push_back(frames_.size());
  const Location* location = answer ? &answer->location : nullptr;
  if (location != nullptr && location->symbol != nullptr && (location->has_name() || frame.symbol.empty())) {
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

void FoldedStacks::end_sample() {
  if (!period_) return;
  size_t end = frames_.size();
  for (const size_t start : frame_starts_ | std::views::reverse)
    command_.append(frames_, start, std::exchange(end, start) - start);
  totals_[command_] += *std::exchange(period_, std::nullopt);
  command_.clear();
  frames_.clear();
  frame_starts_.clear();
}

std::map<std::string, uint64_t> FoldedStacks::finish() {
  end_sample();
  std::map<std::string, uint64_t> sorted;
  for (const auto& [stack, total] : totals_) sorted.emplace(stack.substr(1), total);
  return sorted;
}

}  // namespace symres::wine
