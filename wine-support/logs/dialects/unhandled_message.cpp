#include "wine-support/logs/dialect.hpp"
#include "wine-support/logs/scan.hpp"

namespace symres::wine {
namespace {

// wine: Unhandled page fault on read access to 00000018 at address 00412F3A (thread 0024), starting
// debugger... wine: Call from 7B01A2B4 to unimplemented function foo.dll.Bar, aborting
class UnhandledMessageDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    // The report that would place the address follows at once, if at all.
    constexpr int kPatience = 20;
    if (++lines_waited_ > kPatience) stop_waiting();
    if (const auto type = after(line, "terminate called after throwing an instance of "))
      return read_uncaught(*type);
    if (const auto message = after(line, "ine: ")) {
      wrapped_.drop();
      if (read_message(*message)) return true;
      if (message->starts_with("Unhandled") || message->starts_with("Unimplemented")) wrapped_.hold(*message);
      return false;
    }
    const auto joined = wrapped_.join(line);
    // The first line of a paste may have lost its start.
    const bool is_beheaded = !joined && contains(line, "address ") && contains(line, "), starting debugger");
    if (!(is_beheaded ? read_message(without_lost_start(line)) : joined && read_message(*joined)))
      return false;
    wrapped_.drop();
    return true;
  }

  [[nodiscard]] std::optional<uint64_t> waits_from() const override {
    return waiting_ && log_.last_report_line() < *waiting_ ? waiting_ : std::nullopt;
  }
  void stop_waiting() override { waiting_.reset(); }

 private:
  // Drops what is left of a wording that has lost its start.
  static std::string_view without_lost_start(std::string_view line) {
    if (const auto wording = after(line, "handled ")) return *wording;
    return line.substr(std::min({line.find("page fault"), line.find("read access"), line.find("write access"),
                                 line.rfind("address")}));
  }

  // GCC's runtime ends the program itself, so only its message says that the last throw was fatal.
  bool read_uncaught(std::string_view type) {
    const Exception* thrown = log_.crashes().uncaught();
    if (thrown == nullptr) return false;
    log_.crashes().add_fatal({.line = thrown->line,
                              .thread = thrown->thread,
                              .address = thrown->address,
                              .wording = fmt::format("uncaught C++ exception of type {}", trim(type))});
    return true;
  }

  bool read_message(std::string_view text) {
    if (std::string_view rest = text; take(rest, "Call from")) {
      const auto caller = take_hex(rest);
      if (caller) log_.add(log_.mention(FoundBy::exception, Role::likely_return, {}, {*caller}));
      return caller.has_value();
    }
    // A wrap may have taken any of the spaces.
    const size_t marker = text.rfind("address");
    const auto thread_text = after(text, "(thread");
    if (marker == std::string_view::npos || !thread_text || !contains(*thread_text, ")")) return false;
    std::string_view rest = text.substr(marker + 7);
    auto address = take_hex(rest);
    if (take(rest, ":")) address = take_hex(rest);  // After a segment
    if (take(rest, "(nil)")) address = 0;
    const ThreadId thread{.thread = static_cast<uint32_t>(hex_after(text, "(thread").value_or(0))};
    if (!address) return false;

    std::string_view wording = trim(text.substr(0, marker));
    take(wording, "Unhandled");
    wording = trim(wording.substr(
        0, std::min(wording.find(" in thread "), wording.size() - (wording.ends_with("at") ? 2 : 0))));
    Exception told{.line = log_.line(),
                   .thread = thread,
                   .address = RuntimeAddress{*address},
                   .wording = std::string(wording)};
    if (const auto code = hex_after(wording, "exception ", 8)) told.code = static_cast<uint32_t>(*code);
    // The message has no process id, but the thread's dispatch of this exception had.
    Exception& crash = log_.crashes().add_fatal(told);
    Mention mention =
        log_.mention(FoundBy::exception, Role::instruction, log_.with_process(crash.thread), {*address});
    mention.fault = fault_from_wording(wording, {*address});
    mention.place_in(mention.module);
    if (crash.stack.empty()) crash.add_frame(mention);
    if (!mention.module) waiting_ = log_.line();
    lines_waited_ = 0;
    log_.add(mention);
    return true;
  }

  Unwrapper wrapped_;
  std::optional<uint64_t> waiting_;
  int64_t lines_waited_ = 0;
};

}  // namespace

std::unique_ptr<Dialect> make_unhandled_message_dialect(LogState& log) {
  return std::make_unique<UnhandledMessageDialect>(log);
}

}  // namespace symres::wine
