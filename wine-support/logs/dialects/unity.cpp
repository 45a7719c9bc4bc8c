#include "wine-support/crash/culprit.hpp"
#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/dialects/tool_wording.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads Unity's Player.log and error.log:
// UnityPlayer.dll caused an Access Violation (0xc0000005)
// C:\game\UnityPlayer.dll:UnityPlayer.dll (0000000180000000), size: 27541504 (result: 0), SymType: ...
// 0x0000000180123456 (UnityPlayer) UnityMain
// 0000000005C1E1A3 (Mono JIT Code) CartFollower:Update ()
class UnityDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    if (const auto what = after(line, " caused a");
        what && contains(*what, "(0x") && exception_code_in(*what)) {
      stack_.begin_crash(exception_in(*what), {}, exception_code_in(*what));
      // The next line has only the low half of a 64-bit address, so the module is all that is known.
      std::string_view module = line.substr(0, line.find(" caused a"));
      module = module.substr(module.rfind(' ') + 1);
      if (LoggedException* crash = contains(module, ".") ? stack_.crash() : nullptr)
        crash->culprit = {std::string(module), kind_of_module(module),
                          "the log says that the fault is in it"};
      return true;
    }
    if (const auto access = contains(line, " caused an access violation") ? access_in(line) : std::nullopt) {
      stack_.refine(*access);
      return true;
    }
    // Old versions misspell it.
    if (contains(line, "TING STACK TRACE") || contains(line, "Stack Trace of Crashed Thread")) {
      if (stack_.crash() != nullptr && !stack_.crash()->stack.empty()) stack_.end_report();
      stack_.begin_crashed_stack(caught());
      want_lines(kLinesToFrame);
      return true;
    }
    if (contains(line, "END OF STACKTRACE") || contains(line, "Stack Trace of Thread")) {
      if (contains(line, "END OF") && stack_.crash() == nullptr) add_stack_without_start();
      stack_.end_report();
      want_lines(contains(line, "END OF") ? 0 : kLinesToFrame);
    }
    return read_module(line) || read_frame(line);
  }

 private:
  static constexpr uint64_t kLinesToFrame = 8;

  static CrashCause caught() { return cause::Quoted{"an exception that Unity caught"}; }

  // Only the stack of a crash ends with that line, so the paste has lost the start of one.
  void add_stack_without_start() {
    if (loose_.stack.empty() || log_.line() - loose_.stack.back().line > kLinesToFrame) return;
    loose_.line = loose_.stack.front().line;
    loose_.cause = caught();
    loose_.lacks_inner_frames = true;
    loose_.advice = "The start of the stack is missing. Ask for the log from the line \"Crash!!!\" on.";
    log_.exceptions().add_fatal(std::exchange(loose_, {}));
  }

  bool read_module(std::string_view line) {
    const size_t close = line.find("), size:");
    const size_t open = close == std::string_view::npos ? close : line.rfind('(', close);
    const size_t colon = open == std::string_view::npos ? open : line.rfind(':', open);
    if (colon == std::string_view::npos) return false;
    const auto base = parse_hex(line.substr(open + 1, close - open - 1));
    std::string_view rest = after(line, "), size:").value_or("");
    const auto size = take_decimal(rest);
    if (!base || !size) return false;
    const ModulePointer module =
        log_.make_module(trim(line.substr(colon + 1, open - colon - 1)), RuntimeAddress{*base});
    const size_t drive = line.substr(0, colon).find(":\\");
    if (drive != std::string_view::npos && drive != 0)
      module->request.path = line.substr(drive - 1, colon - drive + 1);
    module->set_size(*size, std::nullopt);
    modules_.load(module);
    return true;
  }

  bool read_frame(std::string_view line) {
    // Only inside a stack can a bare number be an address, and a name such as d3d11 a module's.
    const bool is_in_stack = wants_next_line();
    const size_t open = line.find(" (");
    std::string_view before = line.substr(0, open);
    std::string_view word = before.substr(before.find_last_of(" \t>]") + 1);
    const bool has_prefix = word.starts_with("0x");
    const auto address =
        open != std::string_view::npos && (has_prefix || is_in_stack) ? take_hex(word, 8) : std::nullopt;
    if (!address || !word.empty() || contains(line, "ERROR: Sym")) return false;
    std::string_view text = line.substr(open + 2);
    const size_t close = text.find(')', text.starts_with('(') ? text.find(')') + 1 : 0);
    const std::string_view name = text.substr(0, close);
    if (close == std::string_view::npos || name.empty() || contains(name, "0x") ||
        name.starts_with("thread") || (parse_hex(name) && !is_in_stack && !modules_.named(name)))
      return false;
    want_lines(kLinesToFrame);

    LogAddress frame = stack_.next_frame(RuntimeAddress{*address});
    read_function(trim(text.substr(close + 1)), frame);
    for (const ModulePointer& module :
         {modules_.at({*address}), log_.processes().find({}, {*address}).module}) {
      if (!frame.module && module && module->is_named(name)) frame.place_in(module);
    }
    if (contains(name, "JIT") || contains(name, "<unknown>")) {
      frame.policy = ReportPolicy::if_code;
      frame.why_no_module = "code that was generated at run time";
    } else if (!frame.module) {
      frame.logged_module = name;
      frame.why_no_module = "the module's base is missing; Unity lists it above the stack";
    }
    const bool lacks_base = !frame.logged_module.empty();
    if (frame.kind == AddressKind::instruction) loose_ = {};
    if (stack_.crash() == nullptr) loose_.add_frame(frame);
    stack_.add(std::move(frame));
    if (LoggedException* crash = lacks_base ? stack_.crash() : nullptr)
      crash->advice =
          "The list of modules above the stack is missing. Ask for the log from the line \"Crash!!!\" on.";
    return true;
  }

  // Reads `[file:12] name` or `name`.
  static void read_function(std::string_view text, LogAddress& frame) {
    StatedFrame stated;
    if (const size_t close = text.find("] "); text.starts_with('[') && close != std::string_view::npos) {
      if (read_position(text.substr(1, close - 1), ":", stated)) text.remove_prefix(close + 2);
    }
    frame.logged_file = stated.file;
    frame.logged_line = stated.line;
    if (!text.starts_with("(function-name not") && !text.starts_with("(unknown") && !text.starts_with('['))
      frame.logged_name = text;
  }

  LoggedProcess modules_;
  LoggedException loose_;  // Has the last stack that no heading has announced
  StackRun stack_{log_};
};

}  // namespace

DialectInfo unity_dialect() {
  return {.name = "Unity's logs",
          .priority = 10,
          .prefilter = {.markers = {"0x", "), size:", "STACK", "Stack Trace", " caused a"}},
          .make = make_dialect<UnityDialect>};
}

}  // namespace symres::wine
