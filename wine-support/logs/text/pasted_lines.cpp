#include "wine-support/logs/text/pasted_lines.hpp"

#include <array>

#include <utility>
#include "wine-support/logs/text/scan.hpp"
#include "wine-support/logs/text/trace_line.hpp"
#include "wine-support/logs/text/winedbg_lines.hpp"

namespace symres::wine {
namespace {

constexpr std::array kHeadings = {"wine: ",
                                  "Unhandled exception: ",
                                  "Unhandled Exception: ",
                                  "First chance exception: ",
                                  "Register dump:",
                                  "Stack dump:",
                                  "Backtrace:",
                                  "Backtracing for ",
                                  "Modules:",
                                  "Threads:",
                                  "System information:",
                                  "Wine build:",
                                  "Platform:",
                                  "Host version:",
                                  "Proton: ",
                                  "SteamGameId: ",
                                  "Faulting ",
                                  "Exception code: ",
                                  "Fault offset: ",
                                  "========== "};

bool is_long_address(std::string_view word) { return word.starts_with("0x") && take_hex(word, 8); }

bool starts_trace_line(std::string_view word_and_blank) {
  return contains(word_and_blank, ":") && parse_trace_line(word_and_blank);
}

// Finds the words that start a line in any of the forms that the dialects read.
class LineStarts {
 public:
  explicit LineStarts(std::string_view text)
      : text_(text), words_(split(text, " \t")), has_unity_modules_(contains(text, "), size:")) {}

  std::vector<size_t> find() {
    std::vector<size_t> starts;
    for (size_t index = 0; index < words_.size(); ++index) {
      if (starts_line(index)) starts.push_back(position_of(index));
    }
    return starts;
  }

 private:
  // Returns a word, or an empty one past the last. An index before the first word wraps round, and so is past
  // the last too.
  [[nodiscard]] std::string_view word(size_t index) const {
    return index < words_.size() ? words_[index] : "";
  }
  [[nodiscard]] size_t position_of(size_t index) const {
    return static_cast<size_t>(words_[index].data() - text_.data());
  }

  [[nodiscard]] bool is_frame_number(size_t index) const {
    std::string_view number = word(index);
    const bool is_marked = take(number, "=>") || take(number, "#");
    std::string_view next = word(index + 1);
    const bool is_address =
        is_marked ? take_hex(next, 6).has_value() : is_long_address(next) && !next.ends_with(':');
    // A stack row may end in a word that has only decimal digits.
    return number.size() < 8 && parse_decimal(number) && is_address;
  }

  [[nodiscard]] bool starts_unnumbered_frame(size_t index) const {
    if (!is_long_address(word(index)) || is_frame_number(index - 1)) return false;
    const std::string_view next = word(index + 1);
    return word(index).ends_with(':') || next.starts_with('(') || contains(next, "!") ||
           word(index - 1).ends_with(')');
  }

  bool starts_line(size_t index) {
    constexpr size_t kLongestRowStart = 80;
    const std::string_view rest = text_.substr(position_of(index));
    const std::string_view first = word(index);
    if (std::ranges::any_of(kHeadings, [&](const char* heading) { return rest.starts_with(heading); })) {
      in_threads_ = first == "Threads:";
      return true;
    }
    if (in_threads_ && first.size() == 8 && parse_hex(first)) return true;
    if (is_one_of(first, "PE PE-Wine ELF \\-PE"))
      return winedbg::parse_table_row(rest.substr(0, kLongestRowStart)).has_value();
    if (has_unity_modules_ && first.substr(1).starts_with(":\\")) return true;
    const bool follows_unreal_frame = is_long_address(word(index - 3)) && word(index - 2) == "+" &&
                                      parse_hex(word(index - 1)) && first != "+";
    return follows_unreal_frame || is_frame_number(index) ||
           (starts_unnumbered_frame(index) && word(index - 1) != "address") ||
           starts_trace_line(rest.substr(0, first.size() + 1));
  }

  std::string_view text_;
  std::vector<std::string_view> words_;
  bool has_unity_modules_;
  bool in_threads_ = false;
};

// Whether the text is just one trace line. This is a fast path: a trace has millions of long lines, and few
// have a second trace line inside.
bool is_single_trace_line(std::string_view text) {
  const auto trace = parse_trace_line(text);
  if (!trace) return false;
  const std::string_view message = trace->message;
  for (size_t colon = message.find(':'); colon != std::string_view::npos;
       colon = message.find(':', colon + 1)) {
    const std::string_view rest = message.substr(colon + 1);
    for (const char* start : {"trace:", "warn:", "err:", "fixme:", "Call ", "Ret ", " Unhandled "}) {
      if (rest.starts_with(start)) return false;
    }
  }
  return true;
}

// Returns the original lines in `text`, or nothing if it has fewer than `least_starts` starts of a line.
std::vector<std::string_view> split_at_line_starts(std::string_view text, size_t least_starts) {
  std::vector<size_t> starts = LineStarts(text).find();
  // The first of Unreal's frames has no start of its own.
  const bool is_unreal = starts.size() == 1 && contains(text.substr(0, starts.front()), " + ") &&
                         contains(text.substr(starts.front()), " + ");
  if (starts.size() < least_starts && !is_unreal) return {};
  starts.push_back(text.size());
  std::vector<std::string_view> lines;
  size_t from = 0;
  for (const size_t start : starts) {
    if (start != from) lines.push_back(trim(text.substr(from, start - from)));
    from = start;
  }
  return lines;
}

// Whether a short line has a heading of winedbg's with other text after it, which only rewrapping does.
bool starts_rewrapped_report(std::string_view line) {
  constexpr size_t kWidestWrap = 200;
  if (line.size() > kWidestWrap) return false;
  // This runs for every line of a trace. Each form has punctuation before a space, which is rare there, and
  // the compiler makes vector code of a loop without branches.
  const auto is_at = [&](size_t i, char c) { return static_cast<uint8_t>(line[i] == c); };
  uint8_t has_punctuation = 0;
  for (size_t i = 1; i < line.size(); ++i)
    has_punctuation |= static_cast<uint8_t>(is_at(i, ' ') & (is_at(i - 1, ':') | is_at(i - 1, '.')));
  if (has_punctuation == 0) return false;
  const auto has = [&](std::string_view part) { return contains(line, part); };
  return has("Backtrace: =>0") || has("Stack dump: 0x") || has("... Unhandled exception") ||
         (has("-bit code (0x") && contains(trim(line), "). "));
}

}  // namespace

void LineSplitter::read(std::string_view line) {
  constexpr size_t kShortestJoined = 100;
  constexpr size_t kLongestOriginal = 4096;
  if (!unfinished_.empty() && (trim(line).empty() || unfinished_.size() > kLongestOriginal)) flush();
  if (!unfinished_.empty() || starts_rewrapped_report(line)) {
    const std::string text = std::exchange(unfinished_, {}) + " " + std::string(unquoted(line));
    const std::vector<std::string_view> lines = split_at_line_starts(text, 0);
    for (size_t i = 0; i + 1 < lines.size(); ++i) take_(lines[i]);
    unfinished_ = lines.back();
    return;
  }
  const bool may_be_joined = line.size() >= kShortestJoined &&
                             (contains(line, " 0") || contains(line, "wine: ")) &&
                             !is_single_trace_line(line);
  const auto lines = may_be_joined ? split_at_line_starts(line, 2) : std::vector<std::string_view>();
  if (lines.empty()) take_(line);
  for (const std::string_view original : lines) take_(original);
}

void LineSplitter::flush() {
  if (!unfinished_.empty()) take_(std::exchange(unfinished_, {}));
}

}  // namespace symres::wine
