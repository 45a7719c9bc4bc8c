#include "wine-support/perf/perf_lines.hpp"

#include "wine-support/logs/text/scan.hpp"

namespace symres::wine::perf {
namespace {

constexpr size_t kNone = std::string_view::npos;

std::optional<int64_t> take_id(std::string_view& text) {
  if (take(text, "-1")) return -1;
  const auto id = take_decimal(text);
  return id && *id <= INT32_MAX ? std::optional(static_cast<int64_t>(*id)) : std::nullopt;
}

// Parses `PID/TID: [0xSTART(0xSIZE) @ OFFSET DEVICE INODE GENERATION]: r-xp PATH`, or the form that has
// <BUILD-ID> after the offset.
Line parse_mapping(std::string_view text) {
  const auto pid = take_id(text);
  text = after(text, "[").value_or("");
  const auto start = take_hex(text);
  const auto size = take(text, "(") ? take_hex(text) : std::nullopt;
  const auto offset = take(text, ") @") ? take_hex(text) : std::nullopt;
  const size_t close = text.find("]: ");
  if (!pid || !start || !size || !offset || close == kNone) return {};
  Mapped mapped{*pid, RuntimeRange::of_size({*start}, *size), {*offset}};
  const std::vector<std::string_view> identity = split(text.substr(0, close), " <>");
  if (identity.size() == 1) mapped.build_id = identity[0];
  if (identity.size() == 3) {
    mapped.inode = parse_decimal(identity[1]).value_or(0);
    mapped.generation = parse_decimal(identity[2]).value_or(0);
  }
  text.remove_prefix(close + 3);
  mapped.shared = take_word(text).ends_with('s');
  mapped.path = trim(text);
  return mapped;
}

// Parses `(PID:TID):(PID:TID)`, where the parent comes last.
Line parse_fork(std::string_view text) {
  const auto pid = take_id(text);
  const auto thread = take(text, ":") ? take_id(text) : std::nullopt;
  const auto parent = take(text, "):(") ? take_id(text) : std::nullopt;
  return pid && thread && parent ? Line(Task{*pid, *thread, parent}) : Line();
}

// Parses `NAME:PID/TID`.
Line parse_command(std::string_view text, bool executes) {
  text.remove_prefix(text.rfind(':') + 1);
  const auto pid = take_id(text);
  const auto thread = take(text, "/") ? take_id(text) : std::nullopt;
  return pid && thread ? Line(Task{*pid, *thread, std::nullopt, executes}) : Line();
}

Line parse_record(std::string_view text) {
  if (take(text, "MMAP2 ") || take(text, "MMAP ")) return parse_mapping(text);
  if (take(text, "FORK(")) return parse_fork(text);
  if (take(text, "COMM")) return parse_command(text, text.starts_with(" exec"));
  return {};
}

size_t start_of_module(std::string_view text) {
  if (text.ends_with(" (inlined)") || text.ends_with("])"))
    return text.rfind(text.ends_with("])") ? " ([" : " (");
  return text.rfind(" (/");
}

// Skips the data address that `-F +addr` puts first. For some events its symbol and module follow it.
std::string_view without_data_address(std::string_view text) {
  if (const size_t close = text.substr(0, start_of_module(text)).rfind(") "); close != kNone) {
    std::string_view rest = text.substr(close + 1);
    if (start_of_module(text.substr(0, close + 1)) != kNone && take_hex(rest)) return text.substr(close + 1);
  }
  std::string_view second = text;
  if (!take_hex(second)) return text;
  std::string_view rest = second;
  return take_hex(rest) && rest.starts_with(' ') && start_of_module(rest) != 0 ? second : text;
}

// Parses `ADDRESS SYMBOL+0xDISTANCE (MODULE)`. Both names can hold spaces and brackets.
std::optional<Frame> parse_frame(std::string_view text) {
  const auto address = take_hex(text);
  const size_t open = start_of_module(text);
  if (!address || open == kNone || !text.starts_with(' ') || !text.ends_with(')')) return std::nullopt;
  std::string_view symbol = trim(text.substr(0, open));
  symbol = symbol.substr(0, symbol.rfind("+0x"));
  return Frame{*address, symbol == "[unknown]" ? "" : symbol, text.substr(open + 2, text.size() - open - 3)};
}

// Returns the position of the colon after SECONDS.FRACTION.
size_t end_of_time(std::string_view line) {
  constexpr size_t kShortestFraction = 6;
  for (size_t colon = line.find(':'); colon != kNone; colon = line.find(':', colon + 1)) {
    size_t at = colon;
    while (at > 0 && is_digit(line[at - 1])) --at;
    if (colon - at >= kShortestFraction && at > 1 && line[at - 1] == '.' && is_digit(line[at - 2]))
      return colon;
  }
  return kNone;
}

std::string_view take_last_word(std::string_view& text) {
  const size_t start = text.rfind(' ') + 1;
  const std::string_view word = text.substr(start);
  text = trim(text.substr(0, start));
  return word;
}

// Parses `COMMAND [PID/]TID [CPU] TIME: [PERIOD] EVENT: [FRAME]`.
Line parse_sample(std::string_view head, std::string_view rest) {
  take_last_word(head);
  // `-F +misc` adds a few letters.
  if (!head.empty() && !is_digit(head.back()) && head.back() != ']') take_last_word(head);
  if (head.ends_with(']')) take_last_word(head);
  std::string_view ids = take_last_word(head);
  const auto first = take_id(ids);
  const auto second = take(ids, "/") ? take_id(ids) : std::nullopt;
  if (!first || !ids.empty() || head.empty()) return {};
  Sample sample{head, second.value_or(*first), second ? first : std::nullopt};
  std::string_view word = take_word(rest);
  if (const auto period = parse_decimal(word)) {
    sample.period = *period;
    word = take_word(rest);
  }
  if (!word.ends_with(':')) return {};
  sample.event = word.substr(0, word.size() - 1);
  sample.frame = parse_frame(without_data_address(rest));
  return sample;
}

}  // namespace

Line parse_line(std::string_view line) {
  const bool is_indented = line.starts_with('\t') || line.starts_with(' ');
  line = trim(line);
  const size_t colon = end_of_time(line);
  if (colon == kNone) {
    const auto frame = is_indented && line.ends_with(')') ? parse_frame(line) : std::nullopt;
    return frame ? Line(*frame) : Line();
  }
  std::string_view rest = line.substr(colon + 1);
  std::string_view head = line.substr(0, colon);
  Line parsed = take(rest, "PERF_RECORD_") ? parse_record(rest) : parse_sample(head, rest);
  const uint64_t time = parse_decimal(without_extension(take_last_word(head))).value_or(0);
  if (auto* mapped = std::get_if<Mapped>(&parsed)) mapped->time = time;
  if (auto* sample = std::get_if<Sample>(&parsed)) sample->time = time;
  return parsed;
}

}  // namespace symres::wine::perf
