#include "wine-support/logs/dialects/stack_run.hpp"
#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads the modules and frames in a Unity crash log:
// C:\game\UnityPlayer.dll:UnityPlayer.dll (0000000180000000), size: 27541504 (result: 0), SymType: ...
// 0x0000000180123456 (UnityPlayer) UnityMain
class UnityDialect final : public Dialect {
 public:
  explicit UnityDialect(LogState& log) : Dialect(log), stack_(log) {}

  bool read_line(std::string_view line) override {
    if (contains(line, "OUTPUTTING STACK TRACE") || contains(line, "Stack Trace of Crashed Thread")) {
      stack_.begin_crash(cause::Quoted{"an exception that Unity caught"});
      return true;
    }
    if (contains(line, "END OF STACKTRACE") || contains(line, "Stack Trace of Thread")) stack_.begin();
    return read_module(line) || read_frame(line);
  }

 private:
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
    auto text = after(line, "0x");
    const auto address = text ? take_hex(*text, 8) : std::nullopt;
    if (!address || !take(*text, "(") || !contains(*text, ")")) return false;
    const std::string_view name = text->substr(0, text->find(')'));
    if (name.empty() || contains(name, "0x") || parse_hex(name) || name.starts_with("thread")) return false;

    LogAddress frame = stack_.next_frame(RuntimeAddress{*address});
    const std::string_view function = trim(text->substr(name.size() + 1));
    if (!function.starts_with('(') && !function.starts_with('[')) frame.logged_name = function;
    for (const ModulePointer& module :
         {modules_.at({*address}), log_.processes().find({}, {*address}).module}) {
      if (!frame.module && module && module->is_named(name)) frame.place_in(module);
    }
    if (!frame.module) frame.why_no_module = "the module's base is missing; Unity lists it above the stack";
    if (contains(name, "JIT") || contains(name, "<unknown>")) {
      frame.policy = ReportPolicy::if_code;
      frame.why_no_module = "code that was generated at run time";
    }
    stack_.add(std::move(frame));
    return true;
  }

  LoggedProcess modules_;
  UnnumberedStack stack_;
};

}  // namespace

DialectInfo unity_dialect() {
  return {.name = "Unity stacks",
          .priority = 10,
          .prefilter = {.markers = {"0x", "), size:", "STACK", "Stack Trace"}},
          .make = make_dialect<UnityDialect>};
}

}  // namespace symres::wine
