#include "wine-support/logs/dialects/own_wording.hpp"
#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/dialects/tool_wording.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads the summary that `symres run` has printed on another machine, which may have had no symbols:
// Summary: crash by stack overflow (thread 015c of game.exe)
//   #0 win64 0x140001599  game.exe!sub_1584+0x15
//   #1 win64 0x180001020  peek at loom.c:2 [inlined]
//                         loom.dll!weave+0x3 at loom.c:5
//   ... frame #1 repeats 8155 more times
class OwnSummaryDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    if (auto words = after(line, "Summary: ")) return read_heading(*words);
    if (!wants_next_line()) return false;
    if (const auto text = after(line, "... frame")) return read_repeats(*text);
    auto text = after(line, "#");
    const std::string_view side = text && take_decimal(*text) ? take_word(*text) : "";
    if (is_one_of(side, "win64 win32 unix ?")) {
      follows_call_ = std::exchange(side_, side) == side && side.starts_with("win") && !is_in_ntdll_;
      address_ = take_hex(*text);
      line = *text;
    } else if (!address_) {
      return false;
    }
    want_lines(kLinesToFrame);
    if (contains(line, " [inlined]")) return true;
    if (const auto address = std::exchange(address_, std::nullopt))
      read_frame({*address}, trim(unquoted(line)));
    return true;
  }

 private:
  static constexpr uint64_t kLinesToFrame = 4;

  bool read_heading(std::string_view words) {
    const size_t open = words.rfind(" (thread ");
    const auto program = open == std::string_view::npos ? std::nullopt : after(words.substr(open), " of ");
    if (!program || !trim(*program).ends_with(')')) return false;
    const ThreadId thread{.thread =
                              static_cast<uint32_t>(hex_after(words.substr(open), "thread ").value_or(0))};
    words = words.substr(0, open);
    const bool is_crash = take(words, "crash by ");
    const CrashCause cause = parse_own_wording(words);
    heading_ = {.line = log_.line(),
                .thread = thread,
                .cause = cause,
                .is_unconfirmed = !is_crash && !std::holds_alternative<cause::MissingModule>(cause),
                .is_announced = true,
                .has_report = true};
    log_.context().try_emplace("game", program->substr(0, program->rfind(')')));
    address_.reset();
    want_lines(kLinesToFrame);
    return true;
  }

  void read_frame(RuntimeAddress address, std::string_view text) {
    // A frame that a scan has found is a guess, and so are its callers.
    if (contains(text, " [scan]")) return want_lines(0);
    StatedFrame frame{.address = address};
    if (auto heading = std::exchange(heading_, std::nullopt)) {
      heading->address = address;
      stack_.begin_report(*heading);
    } else if (!follows_call_) {
      frame.kind = AddressKind::return_unless_fault;
    }
    const bool is_sure = !contains(text, " [unverified]") && !contains(text, "[split]");
    text = text.substr(0, std::min(text.find("  "), text.find(" [unverified]")));
    if (const size_t at = text.rfind(" at ");
        at != std::string_view::npos && contains(text, "!") && read_position(text.substr(at + 4), ":", frame))
      text = text.substr(0, at);
    if (!text.starts_with('(')) read_call_site(text, frame);
    const uint64_t distance =
        hex_after(text.substr(std::min(text.rfind("+0x"), text.size())), "+").value_or(0);
    // A function without a name is shown by its offset.
    if (std::string_view name = frame.name; take(name, "sub_")) {
      const auto entry = take_hex(name);
      const uint64_t offset = entry.value_or(0) + distance;
      if (entry && is_sure && (address.value - offset) % kPageSize == 0) frame.offset = {offset};
      frame.name = {};
    }
    stack_.add(frame);
    is_in_ntdll_ = equal_ignoring_case(frame.module, "ntdll.dll");
    const LoggedException* crash = stack_.crash();
    if (!is_sure || !contains(text, "!") || distance == 0 || crash == nullptr || crash->omitted_frames != 0)
      return;
    // A return address may lie just past its function.
    if (const LogAddress& added = crash->stack.back(); added.module)
      added.module->add(clue::FunctionStart{added.offset - 1, std::string(frame.name), distance - 1});
  }

  // Reads the rest of `... frames #2 to #3 repeat 19 more times`.
  bool read_repeats(std::string_view text) {
    const auto number_after = [&](std::string_view marker) {
      auto rest = after(text, marker);
      return rest ? take_decimal(*rest) : std::nullopt;
    };
    const uint64_t first = number_after("#").value_or(0);
    const uint64_t period = number_after("to #").value_or(first) - first + 1;
    const auto times = number_after(period == 1 ? "repeats " : "repeat ");
    LoggedException* crash = heading_ ? nullptr : stack_.crash();
    if (crash == nullptr || !times || *times > UINT32_MAX || period == 0 || period > crash->stack.size())
      return false;
    uint64_t left = *times * period;
    for (; left != 0 && crash->omitted_frames == 0; --left)
      crash->add_frame(LogAddress(crash->stack[crash->stack.size() - period]));
    crash->omitted_frames += left;
    want_lines(kLinesToFrame);
    return true;
  }

  // Any number of inlined calls may come between two frames.
  StackRun stack_{log_, UINT64_MAX};
  std::optional<LoggedException> heading_;  // Until its first frame
  std::optional<uint64_t> address_;         // Of the frame whose function is still to come
  // These describe the last frame. One that a transition has led to need not have made a call.
  std::string side_;
  bool is_in_ntdll_ = false;
  bool follows_call_ = false;
};

}  // namespace

DialectInfo own_summary_dialect() {
  return {.name = "The output of `symres run`",
          .priority = 65,
          .prefilter = {.markers = {"Summary: "}},
          .make = make_dialect<OwnSummaryDialect>};
}

}  // namespace symres::wine
