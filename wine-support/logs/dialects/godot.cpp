#include <csignal>

#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/dialects/tool_wording.hpp"
#include "wine-support/logs/text/scan.hpp"
#include "wine-support/modules/module_names.hpp"

namespace symres::wine {
namespace {

// Reads the report of Godot's crash handler:
// CrashHandlerException: Program crashed with signal 11
// [1] 7ff697e0696b (kernel32.dll+2ccb7) - Main::setup (D:\godot\main\main.cpp:3892)
// [2] 14000100a - no debug info in PE/COFF executable
// [3] libterrain.dll+0x2c7e1
class GodotDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    constexpr uint64_t kLinesToStack = 8;
    if (const auto what = after(line, ": Program crashed");
        what && (contains(line, "CrashHandlerException") || contains(line, "handle_crash"))) {
      const std::string_view words = after(*what, "with ").value_or("");
      stack_.begin_crash(cause_in(words), {}, exception_code_in(words));
      want_lines(kLinesToStack);
      return true;
    }
    if (contains(line, "Dumping the backtrace. Please include")) {
      stack_.begin_crashed_stack();
      want_lines(kLinesToStack);
      return true;
    }
    if (contains(line, "-- END OF ")) {
      stack_.end_report();
      want_lines(0);
    }
    if (!wants_next_line() || !take_bracketed_number(line)) return false;
    want_lines(4);
    const StatedFrame frame = parse_frame(trim(line));
    stack_.add(frame);
    const auto offset = frame.address ? hex_after(line, "(main+") : std::nullopt;
    if (LoggedException* crash = offset ? stack_.crash() : nullptr)
      crash->advice = fmt::format("For the frames of the program itself, pass its file as -e FILE@{:x}.",
                                  frame.address->value - *offset);
    return true;
  }

 private:
  // These signals have the same numbers in Windows' C runtime as on Linux.
  static CrashCause cause_in(std::string_view words) {
    std::string_view rest = words;
    const uint64_t signal = take(rest, "signal ") ? take_decimal(rest).value_or(0) : 0;
    if (signal == SIGSEGV || signal == SIGFPE || signal == SIGILL)
      return cause::Signal{static_cast<uint32_t>(signal)};
    return exception_in(words);
  }

  static StatedFrame parse_frame(std::string_view text) {
    // The walk starts in the handler. MinGW builds step a return address back, and MSVC builds do not.
    StatedFrame frame{.kind = AddressKind::return_unless_fault};
    std::string_view rest = text;
    if (const auto address = take_hex(rest, 6); address && contains(rest, " - ")) {
      frame.address = {*address};
      // Godot calls its own program "main".
      if (take(rest, "(") && !rest.starts_with("main+")) take_module_offset(rest, frame);
      text = after(rest, " - ").value_or("");
    } else if (const std::string_view first = text.substr(0, text.find('+')); has_pe_extension(first)) {
      take_module_offset(text, frame);
    }
    text = take_last_position(text, '(', ":", frame);
    if (!contains(text, "no debug info") && !text.starts_with("error(") && !text.starts_with('<') &&
        !text.starts_with("??"))
      frame.name = text;
    return frame;
  }

  StackRun stack_{log_};
};

}  // namespace

DialectInfo godot_dialect() {
  return {.name = "Godot",
          .priority = 57,
          .prefilter = {.markers = {"Program crashed", "Dumping the backtrace"}},
          .make = make_dialect<GodotDialect>};
}

}  // namespace symres::wine
