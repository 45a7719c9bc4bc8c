#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/dialects/winedbg_report.hpp"
#include "wine-support/logs/text/scan.hpp"
#include "wine-support/logs/text/winedbg_lines.hpp"
#include "wine-support/logs/text/wrapped_line.hpp"

namespace symres::wine {
namespace {

// Gathers the lines of one report. Its module table comes after its frames, so nothing in it can be
// explained before it ends.
class WinedbgDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    const Last last = std::exchange(last_, Last::other);
    // The rest of a wrapped exception line looks like one that has lost its start.
    if (last == Last::exception && contains(line, "code (0") && !contains(line, "exception: ") &&
        continue_wrapped(last, line))
      return true;
    if (read_exception(line) || read_frame(line) || read_row(line) || read_heading(line) ||
        (first_line_ && read_inside(line))) {
      foreign_lines_ = 0;
      return true;
    }
    if (first_line_ && continue_wrapped(last, line)) return true;
    constexpr int kMostForeignLines = 200;
    if (first_line_ && !unquoted(line).empty() && ++foreign_lines_ > kMostForeignLines) stop_waiting();
    return false;
  }

  [[nodiscard]] std::optional<uint64_t> waits_from() const override { return first_line_; }

  void stop_waiting() override {
    if (first_line_) winedbg::interpret(report_, log_);
    report_ = {};
    first_line_.reset();
    last_ = Last::other;
    in_threads_ = is_bt_all_ = false;
    process_ = 0;
  }

 private:
  enum class Last : uint8_t { other, exception, frame, instruction, row, program };

  void begin(bool afresh) {
    if (afresh) stop_waiting();
    if (!first_line_) first_line_ = log_.line();
  }

  [[nodiscard]] bool has_stack_and_table() const { return !report_.frames.empty() && !report_.table.empty(); }

  void remember(Last kind, std::string_view line) {
    last_ = kind;
    wrapped_.hold(line);
  }

  bool read_exception(std::string_view line) {
    auto exception = winedbg::parse_exception(line);
    if (!exception) return false;
    begin(true);
    exception->line = log_.line();
    if (!exception->address) remember(Last::exception, line);
    report_.exception = std::move(exception);
    return true;
  }

  bool read_frame(std::string_view line) {
    auto frame = contains(line, " 0") || contains(line, "\t0") || line.starts_with("0x")
                     ? winedbg::parse_frame(line)
                     : std::nullopt;
    if (!frame || (!first_line_ && !frame->frame_pointer && !frame->offset && !contains(line, "=>")))
      return false;
    begin(frame->is_first && !report_.frames.empty() && !is_bt_all_);
    if (frame->number == 1 && report_.frames.size() == 1 && !report_.frames.front().number)
      report_.frames.front().is_first = true;
    frame->line = log_.line();
    frame->process = process_;
    if (!frame->frame_pointer) remember(Last::frame, line);
    report_.frames.push_back(std::move(*frame));
    return true;
  }

  bool read_row(std::string_view line) {
    auto row = winedbg::parse_table_row(line);
    if (!row) return false;
    begin(false);
    remember(Last::row, line);
    report_.table.push_back(std::move(*row));
    return true;
  }

  bool read_heading(std::string_view line) {
    if (contains(line, "Backtracing for thread")) {
      begin(has_stack_and_table());
      is_bt_all_ = true;
      process_ = static_cast<uint32_t>(hex_after(line, " in process ").value_or(0));
      return true;
    }
    if (!contains(line, "egister dump:") && !contains(line, "tack dump:")) return false;
    begin(!report_.frames.empty());
    return true;
  }

  bool read_inside(std::string_view line) {
    if (contains(line, "Threads:") || contains(line, "process  tid")) in_threads_ = true;
    if (in_threads_ || contains(line, "(D)") || contains(line, "Wine build:") ||
        contains(line, "Host version:")) {
      if (read_ending(line)) return true;
    }
    if (contains(line, "ARM64 EL")) report_.is_arm = true;
    if (!report_.frames.empty()) return read_instruction(line);
    auto registers = winedbg::parse_registers(line);
    std::vector<winedbg::Value> values = registers ? std::move(*registers) : winedbg::parse_stack_row(line);
    for (winedbg::Value& value : values) {
      value.line = log_.line();
      (registers ? report_.registers : report_.stack_words).push_back(value);
    }
    if (registers || !values.empty()) return true;
    return read_instruction(line);
  }

  // Reads a line such as `0x00412f3a demo+0x12f3a: movl %eax,0x8(%ecx)`, which repeats frame 0. Old versions
  // print it before the frames.
  bool read_instruction(std::string_view line) {
    auto text = after(line, "0x");
    const auto address = text ? take_hex(*text, 8) : std::nullopt;
    if (!address || !contains(*text, ":") || take(*text, "(")) return false;
    const auto pc = !report_.frames.empty() ? report_.frames.front().address
                                            : report_.exception.value_or(winedbg::ExceptionLine()).address;
    if (pc != RuntimeAddress{*address}) return false;
    const size_t colon = text->rfind(": ");
    if (colon != std::string_view::npos && !contains(text->substr(colon), "--"))
      report_.disassembly = first_instruction_in(text->substr(colon + 2));
    remember(Last::instruction, line);
    return true;
  }

  // Returns just the instruction. In a paste that has lost its line breaks, the source line follows its
  // operands.
  static std::string_view first_instruction_in(std::string_view text) {
    std::string_view rest = text;
    while (is_one_of(take_word(rest), "lock rep repe repz repne repnz notrack bnd")) {
    }
    while (take_word(rest).ends_with(',')) {
    }
    return trim(text.substr(0, text.size() - rest.size()));
  }

  // Reads the threads and the system information.
  bool read_ending(std::string_view line) {
    const auto id_before = [&](std::string_view marker, size_t words_back) {
      const std::vector<std::string_view> words = split(line.substr(0, line.find(marker)), " \t");
      return static_cast<uint32_t>(
          words.size() < words_back ? 0 : parse_hex(words[words.size() - words_back]).value_or(0));
    };
    if (const auto program = after(line, " (D) ")) {
      report_.thread.process = id_before(" (D) ", 1);
      report_.program = trim(*program);
      remember(Last::program, line);
    } else if (contains(line, "<==")) {
      report_.thread.thread = id_before("<==", 2);
    } else if (const auto build = after(line, "Wine build:")) {
      std::vector<std::string> words;
      for (const std::string_view word : split(*build, " \t")) words.emplace_back(word);
      report_.wine_build = join(words, " ");
    } else if (contains(line, "Host version:")) {
      stop_waiting();
    } else {
      std::string_view text = unquoted(line);
      return take_hex(text, 8).has_value();
    }
    return true;
  }

  // Whether this is a numbered line of source code, such as `44\t    *p = 1;`.
  static bool is_source_line(std::string_view line) {
    line = unquoted(line);
    return line.empty() || line.starts_with("```") ||
           (take_decimal(line) && (line.starts_with('\t') || line.starts_with(' ')));
  }

  bool continue_wrapped(Last last, std::string_view line) {
    // The instruction's text is evidence only if it is whole, and the next line may be the rest of it.
    if (last == Last::instruction && !contains(line, "Modules:") && !contains(line, "Unable to ") &&
        !is_source_line(line))
      report_.disassembly.clear();
    const auto joined = last == Last::instruction || last == Last::other || unquoted(line).empty()
                            ? std::nullopt
                            : wrapped_.join(line);
    if (!joined) return false;
    last_ = last;
    if (auto exception = last == Last::exception ? winedbg::parse_exception(joined->tight) : std::nullopt) {
      exception->line = log_.line();
      if (exception->address) last_ = Last::other;
      report_.exception = std::move(exception);
    } else if (auto frame = last == Last::frame ? winedbg::parse_frame(joined->tight) : std::nullopt;
               frame && frame->frame_pointer) {
      frame->line = log_.line();
      frame->process = process_;
      report_.frames.back() = std::move(*frame);
      last_ = Last::other;
    } else if (const auto row = last == Last::row ? winedbg::parse_table_row(joined->tight) : std::nullopt) {
      // It may as well be a line of something else, so both spellings stay.
      std::vector<std::string>& names = report_.table.back().names;
      names.insert(names.end(), row->names.begin(), row->names.end());
      return false;
    } else if (last == Last::program && !to_lower(report_.program).ends_with(".exe")) {
      report_.program = trim(after(joined->tight, " (D) ").value_or(""));
    }
    return true;
  }

  winedbg::Report report_;
  std::optional<uint64_t> first_line_;
  Last last_ = Last::other;
  WrappedLine wrapped_;
  int foreign_lines_ = 0;
  bool in_threads_ = false;
  bool is_bt_all_ = false;
  uint32_t process_ = 0;
};

}  // namespace

DialectInfo winedbg_dialect() {
  return {.name = "winedbg reports",
          .priority = 40,
          .prefilter = {.wants_every_line = true},
          .make = make_dialect<WinedbgDialect>};
}

}  // namespace symres::wine
