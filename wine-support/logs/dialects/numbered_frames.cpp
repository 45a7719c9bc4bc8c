#include "wine-support/logs/dialect.hpp"
#include "wine-support/logs/scan.hpp"

namespace symres::wine {
namespace {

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
      read_frame(interrupted ? Role::instruction : Role::likely_return, {*address}, *text);
      return true;
    }
    return false;
  }

 private:
  void read_frame(Role role, RuntimeAddress address, std::string_view rest) {
    const size_t plus = rest.rfind(" + 0x");
    const size_t open = plus == std::string_view::npos ? plus : rest.rfind(" (", plus);
    if (open == std::string_view::npos && !contains(rest, "??") && !contains(rest, "n/a"))
      return;  // GDB knows it.
    const std::string_view name =
        open == std::string_view::npos ? "n/a" : base_name(rest.substr(open + 2, plus - open - 2));
    const auto offset = open == std::string_view::npos ? std::nullopt : hex_after(rest.substr(plus), "+");
    if (name == "n/a" || !offset || (address.value - *offset) % kPageSize != 0) {
      Mention mention = log_.mention(FoundBy::backtrace, role, {}, address);
      if (mention.module && !mention.module->is_loaded) mention.module = nullptr;
      if (!mention.module)
        mention.why_no_module = "this stack names no modules; give its process with -p or its core with -c";
      log_.add(std::move(mention));
      return;
    }
    // The frame that a signal interrupted follows one in the C library.
    const Role caller = callee_.module && callee_.module->name().starts_with("libc.so")
                            ? Role::return_unless_fault
                            : Role::walked_return;
    Mention mention{.line = log_.line(),
                    .found_by = FoundBy::backtrace,
                    .role = role == Role::instruction ? role : caller,
                    .address = address};
    const ModulePointer module = log_.module_at_base({}, name, address - *offset);
    module->note_holds({*offset});
    mention.place_in(module);
    if (role != Role::instruction) mention.link_to(callee_);
    callee_ = mention;
    log_.add(std::move(mention));
  }

  uint64_t after_signal_ = 0;
  Mention callee_;
};

}  // namespace

std::unique_ptr<Dialect> make_numbered_frames_dialect(LogState& log) {
  return std::make_unique<NumberedFramesDialect>(log);
}

}  // namespace symres::wine
