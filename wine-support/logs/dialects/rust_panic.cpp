#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/dialects/tool_wording.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads a Rust panic:
// thread 'main' panicked at src\loader.rs:88:21:
// index out of bounds: the len is 4 but the index is 9
// stack backtrace:
//    0:        0x14004b2c1 - game::load::h0123456789abcdef
//                               at .\src\loader.rs:88:21
class RustPanicDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    if (const auto text = contains(line, "thread '") || contains(line, "' panicked at '")
                              ? after(line, " panicked at ")
                              : std::nullopt) {
      prefix_ = contains(line, "thread '") ? line.substr(0, line.find("thread '")) : "";
      read_heading(trim(*text));
      if (!contains(line, "thread 'main'") && !contains(line, "<main>'"))
        stack_.leave_unconfirmed(
            "A panic outside the main thread ends only that thread, unless panics abort.");
      return true;
    }
    if (contains(line, "thread '") && trim(line).ends_with(" has overflowed its stack")) {
      stack_.begin_crash(cause_of_exception(kStackOverflow), {}, kStackOverflow);
      return true;
    }
    if (trim(line).ends_with("stack backtrace:")) {
      stack_.begin_crashed_stack();
      part_ = Part::frames;
      want_lines(2);
      return true;
    }
    if (!wants_next_line()) return false;
    if (part_ == Part::frames) return read_frame(line);
    LoggedException* crash = stack_.crash();
    auto* error = crash != nullptr ? std::get_if<cause::FatalError>(&crash->cause) : nullptr;
    const std::string_view text = trim(unquoted(without_prefix(line, prefix_)));
    if (error != nullptr && part_ == Part::message) error->text = text;
    if (error != nullptr && part_ == Part::quoted_message) {
      const size_t end = text.rfind("', ");
      error->text.append(" ").append(text.substr(0, end));
      if (end != std::string_view::npos) {
        error->place = text.substr(end + 3);
        want_lines(0);
      }
    }
    return true;
  }

 private:
  enum class Part : uint8_t { message, quoted_message, frames };

  void read_heading(std::string_view text) {
    constexpr uint64_t kLinesOfMessage = 6;
    // Before Rust 1.73 the message came first, in quotes.
    const size_t end = text.starts_with('\'') ? text.rfind("', ") : std::string_view::npos;
    const bool has_message = end != std::string_view::npos && end > 0;
    if (text.starts_with('\'') && !has_message) {
      stack_.begin_crash(cause::FatalError{std::string(text.substr(1))});
      part_ = Part::quoted_message;
      return want_lines(kLinesOfMessage);
    }
    std::string_view place = has_message ? text.substr(end + 3) : text;
    const std::string_view on_same_line =
        has_message ? text.substr(1, end - 1) : trim(after(place, ": ").value_or(""));
    place = place.substr(0, std::min(place.find(": "), place.size() - (place.ends_with(':') ? 1 : 0)));
    stack_.begin_crash(cause::FatalError{std::string(on_same_line), std::string(place)});
    part_ = Part::message;
    want_lines(on_same_line.empty() ? 1 : 0);
  }

  bool read_frame(std::string_view line) {
    StatedFrame frame{.kind = AddressKind::return_unless_fault};
    if (const auto place = after(line, "  at ")) {
      // The last number is the column, if there are two.
      const bool has_line = read_position(*place, ":", frame);
      if (has_line) read_position(frame.file, ":", frame);
      if (has_line) stack_.set_position(frame.file, frame.line);
      want_lines(2);
      return has_line;
    }
    std::string_view word;
    while (!(word = take_word(line)).empty() &&
           !(word.ends_with(':') && parse_decimal(word.substr(0, word.size() - 1)))) {
    }
    if (word.empty()) return false;
    if (take(line, "0x")) frame.address = {take_hex(line).value_or(0)};
    take(line, "- ");
    constexpr size_t kHashSize = 19;
    frame.name = trim(line);
    if (frame.name.size() > kHashSize && frame.name.substr(frame.name.size() - kHashSize).starts_with("::h"))
      frame.name.remove_suffix(kHashSize);
    if (frame.name == "<unknown>") frame.name = {};
    stack_.add(frame);
    want_lines(2);
    return true;
  }

  StackRun stack_{log_};
  Part part_ = Part::message;
  std::string prefix_;  // Of the heading's line
};

}  // namespace

DialectInfo rust_panic_dialect() {
  return {.name = "Rust panics",
          .priority = 53,
          .prefilter = {.markers = {" panicked at ", "stack backtrace:", " has overflowed its stack"}},
          .make = make_dialect<RustPanicDialect>};
}

}  // namespace symres::wine
