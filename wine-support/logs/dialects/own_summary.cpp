#include "wine-support/logs/dialects/own_wording.hpp"
#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/dialects/tool_wording.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads the summary that `symres run` has printed on another machine, which may have had no symbols:
// Summary: crash by access violation (page fault): write to 0x0, through a null pointer (thread 015c of
// game.exe)
//   #0 win64 0x140001599  game.exe!sub_1584+0x15
//   #1 win64 0x180001020  peek at loom.c:2 [inlined]
//                         loom.dll!weave+0x3 at loom.c:5
class OwnSummaryDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    if (auto words = after(line, "Summary: ")) return read_heading(*words);
    if (!wants_next_line()) return false;
    if (auto text = after(line, "#");
        text && take_decimal(*text) && is_one_of(take_word(*text), "win64 win32 unix ?")) {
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
    } else {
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
    // The name is as good as one of ours, so a file that has another there is another build.
    const LoggedException* crash = stack_.crash();
    if (!is_sure || frame.name.empty() || crash == nullptr || crash->omitted_frames != 0) return;
    if (const LogAddress& added = crash->stack.back(); added.module && distance != 0)
      added.module->add(clue::FunctionName{added.offset - 1, std::string(frame.name), distance - 1, true});
  }

  // Any number of inlined calls may come between two frames.
  StackRun stack_{log_, UINT64_MAX};
  std::optional<LoggedException> heading_;  // Until its first frame
  std::optional<uint64_t> address_;         // Of the frame whose function is still to come
};

}  // namespace

DialectInfo own_summary_dialect() {
  return {.name = "The output of `symres run`",
          .priority = 65,
          .prefilter = {.markers = {"Summary: "}},
          .make = make_dialect<OwnSummaryDialect>};
}

}  // namespace symres::wine
