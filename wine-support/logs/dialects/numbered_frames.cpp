#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads stacks whose frames are numbered:
// GDB:               #4  0x00006ffffc12a41c in ?? ()
// systemd-coredump:  #0  0x00007f0011223344 n/a (libfoo.so + 0x23344)
class NumberedFramesDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    if (contains(line, "<signal handler called>")) after_signal_ = log_.lines_read();
    for (auto text = after(line, "#"); text; text = after(*text, "#")) {
      const auto number = take_decimal(*text);
      const auto address = number && take(*text, "0x") ? take_hex(*text, 8) : std::nullopt;
      if (!address) continue;
      const bool interrupted = number == 0 || (after_signal_ != 0 && after_signal_ + 1 == log_.lines_read());
      read_frame(interrupted ? AddressKind::instruction : AddressKind::likely_return, {*address}, *text);
      return true;
    }
    return false;
  }

 private:
  void read_frame(AddressKind kind, RuntimeAddress address, std::string_view rest) {
    const size_t plus = rest.rfind(" + 0x");
    const size_t open = plus == std::string_view::npos ? plus : rest.rfind(" (", plus);
    if (open == std::string_view::npos && !contains(rest, "??") && !contains(rest, "n/a"))
      return;  // GDB has named this frame already.
    const std::string_view name =
        open == std::string_view::npos ? "n/a" : base_name(rest.substr(open + 2, plus - open - 2));
    const auto offset = open == std::string_view::npos ? std::nullopt : hex_after(rest.substr(plus), "+");
    if (name == "n/a" || !offset || (address.value - *offset) % kPageSize != 0) {
      LogAddress logged = log_.address_on_line(LogContext::backtrace, kind, {}, address);
      if (logged.module && !logged.module->is_loaded) logged.module = nullptr;
      if (!logged.module)
        logged.why_no_module = "this stack names no modules; give its process with -p or its core with -c";
      log_.add(std::move(logged));
      return;
    }
    // The frame that a signal interrupted follows one in the C library.
    const AddressKind caller = callee_.module && callee_.module->name().starts_with("libc.so")
                                   ? AddressKind::return_unless_fault
                                   : AddressKind::walked_return;
    LogAddress logged{.line = log_.line(),
                      .context = LogContext::backtrace,
                      .kind = kind == AddressKind::instruction ? kind : caller,
                      .address = address};
    const ModulePointer module = log_.module_at_base({}, name, address - *offset);
    module->note_holds({*offset});
    logged.place_in(module);
    if (kind != AddressKind::instruction) logged.link_to(callee_);
    callee_ = logged;
    log_.add(std::move(logged));
  }

  uint64_t after_signal_ = 0;
  LogAddress callee_;
};

}  // namespace

DialectInfo numbered_frames_dialect() {
  return {.name = "GDB and systemd-coredump frames",
          .priority = 50,
          .prefilter = {.markers = {"#", "<signal handler called>"}},
          .make = make_dialect<NumberedFramesDialect>};
}

}  // namespace symres::wine
