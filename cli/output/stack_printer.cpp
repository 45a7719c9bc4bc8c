#include "cli/output/stack_printer.hpp"

#include <cstring>

#include "cli/output/json.hpp"
#include "wine-support/logs/crashes.hpp"

namespace symres::cli {
namespace {

// Scripts get every frame of any stack that has not run away.
constexpr size_t kShortestFoldInText = 12;
constexpr size_t kShortestFoldInJson = 1000;

// The frames to show, each with the fold that follows it, if any.
struct Shown {
  size_t depth = 0;
  std::optional<unwind::Fold> fold;
};

std::vector<Shown> frames_to_show(const unwind::Stack& stack, size_t shortest_fold) {
  const std::vector<unwind::Fold> folds = unwind::find_folds(stack.frames, shortest_fold);
  std::vector<Shown> shown;
  auto fold = folds.begin();
  for (size_t depth = 0; depth < stack.frames.size(); ++depth) {
    shown.push_back({depth});
    if (fold == folds.end() || fold->first != depth + 1) continue;
    shown.back().fold = *fold;
    depth += (fold++)->count;
  }
  return shown;
}

std::string signal_name(uint32_t number) {
  const char* name = ::sigabbrev_np(static_cast<int>(number));
  return name == nullptr ? fmt::format("signal {}", number) : fmt::format("SIG{}", name);
}

std::string describe_thread(const Thread& thread) {
  std::vector<std::string> parts;
  if (thread.id) parts.push_back(std::to_string(*thread.id));
  if (thread.windows_id)
    parts.push_back(thread.id ? fmt::format("(Windows {})", hex(*thread.windows_id))
                              : hex(*thread.windows_id));
  if (!thread.name.empty()) parts.push_back('"' + thread.name + '"');
  std::string text = join(parts, " ");
  if (thread.signal) text += ", " + signal_name(*thread.signal);
  if (thread.exception) text += ", " + wine::describe_code(*thread.exception);
  return text;
}

// Threads with the same stack, in the order of their first.
std::vector<std::vector<const wine::ThreadStack*>> group(const std::vector<wine::ThreadStack>& threads) {
  std::vector<std::vector<const wine::ThreadStack*>> groups;
  std::map<std::pair<std::vector<RuntimeAddress>, std::string>, size_t> index_of;
  for (const wine::ThreadStack& walked : threads) {
    std::vector<RuntimeAddress> addresses;
    addresses.reserve(walked.stack.frames.size());
    for (const unwind::StackFrame& frame : walked.stack.frames) addresses.push_back(frame.registers.pc());
    const size_t index =
        index_of.try_emplace({std::move(addresses), walked.stack.end.detail}, groups.size()).first->second;
    groups.resize(std::max(groups.size(), index + 1));
    groups[index].push_back(&walked);
  }
  return groups;
}

std::string_view side_of(const Location& location, const unwind::StackFrame& frame) {
  if (!location.format) return "?";
  if (location.format == Format::elf) return "unix";
  return frame.registers.is_wide() ? "win64" : "win32";
}

}  // namespace

StackPrinter::StackPrinter(const AddressSpace& space, const Options& options, Console& console)
    : space_(space), options_(options), console_(console), text_(console.has_color(), options.verbose) {}

const Location& StackPrinter::locate(const unwind::StackFrame& frame) {
  const auto [entry, added] = locations_.try_emplace({frame.registers.pc(), frame.returned_to});
  if (added) entry->second = space_.locate(frame.address(), options_.name_style());
  return entry->second;
}

void StackPrinter::print(const std::vector<wine::ThreadStack>& threads) {
  if (options_.json) {
    for (const wine::ThreadStack& walked : threads) print_json(walked);
    return;
  }
  std::string_view gap;
  for (const auto& members : group(threads)) {
    console_.print(std::exchange(gap, "\n"));
    if (members.size() > 1)
      console_.print(text_.strong(fmt::format("{} threads with the same stack:", members.size())) + "\n");
    for (const wine::ThreadStack* member : members)
      console_.print(text_.strong("Thread " + describe_thread(member->thread)) + "\n");
    print_frames(members.front()->stack);
  }
  print_missing_names();
}

void StackPrinter::print_json(const wine::ThreadStack& walked) {
  const std::vector<Shown> shown =
      frames_to_show(walked.stack, options_.no_fold ? SIZE_MAX : kShortestFoldInJson);
  const Thread& thread = walked.thread;
  console_.print(JsonObject::line([&](JsonObject& json) {
    json.number("thread", thread.id);
    json.hex("windows_thread", thread.windows_id);
    json.text("name", thread.name);
    json.text("signal", thread.signal ? signal_name(*thread.signal) : "");
    json.hex("exception", thread.exception);
    json.objects("stack", shown.size(), [&](JsonObject& item, size_t i) {
      const unwind::StackFrame& frame = walked.stack.frames[shown[i].depth];
      write_location(item, locate(frame));
      item.text("found_by", word_for(frame.found_by));
      item.number("depth", shown[i].depth);
      item.hex("stack_pointer", frame.registers.sp());
      if (!shown[i].fold) return item.null("folded");
      item.object("folded", [&](JsonObject& fold) {
        fold.number("count", shown[i].fold->count);
        fold.number("period", shown[i].fold->period);
      });
    });
    json.text("stop_reason", word_for(walked.stack.end.reason));
    json.text("stop_detail", walked.stack.end.detail);
  }));
}

void StackPrinter::print_frames(const unwind::Stack& stack) {
  size_t address_width = 0;
  const std::vector<Shown> shown = frames_to_show(stack, options_.no_fold ? SIZE_MAX : kShortestFoldInText);
  for (const Shown& item : shown)
    address_width = std::max(address_width, hex(stack.frames[item.depth].registers.pc().value).size());
  for (const auto& [depth, fold] : shown) {
    print_frame(depth, stack.frames[depth], std::to_string(shown.back().depth).size() + 1, address_width);
    if (!fold) continue;
    const std::string which =
        fold->period == 1 ? fmt::format("frame #{} repeats", depth)
                          : fmt::format("frames #{} to #{} repeat", fold->first - fold->period, depth);
    console_.print(
        "  " + text_.faint(fmt::format("... {} {} more times", which, fold->count / fold->period)) + "\n");
  }
  const bool is_whole = stack.end.reason == unwind::StopReason::outermost;
  console_.print("  " + text_.faint(fmt::format("{}: {}", is_whole ? "End" : "Stopped", stack.end.detail)) +
                 "\n");
}

void StackPrinter::print_frame(size_t depth, const unwind::StackFrame& frame, size_t depth_width,
                               size_t address_width) {
  const Location& location = locate(frame);
  std::string lead =
      fmt::format("  {:<{}} {:<5} {}  ", fmt::format("#{}", depth), depth_width, side_of(location, frame),
                  text_.address(fmt::format("{:>{}}", hex(frame.registers.pc().value), address_width)));
  for (const Frame& source : location.frames) {
    if (!source.inlined) continue;
    console_.print(lead + text_.inlined(source) + text_.faint(" [inlined]") + "\n");
    lead.assign(depth_width + address_width + 11, ' ');
  }
  const bool tells_method = options_.verbose || frame.found_by == unwind::FoundBy::scan;
  console_.print(lead + text_.headline(location, options_.verbose) +
                 (tells_method ? text_.faint(fmt::format(" [{}]", word_for(frame.found_by))) : "") + "\n");
}

// Once for each module, rather than on each of its frames.
void StackPrinter::print_missing_names() {
  std::set<std::string> lines;
  for (const auto& [address, location] : locations_) {
    if (location.miss && !location.module.empty() && !options_.verbose)
      lines.insert(fmt::format("No name in {}: {}", location.module, location.miss->detail));
  }
  if (!lines.empty()) console_.print("\n");
  for (const std::string& line : lines) console_.print(text_.faint(line) + "\n");
}

}  // namespace symres::cli
