#include "wine-support/logs/text/trace_line.hpp"

#include <array>

#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Returns the id whose colon is the last character before `end`, and moves `end` to the id's first digit.
uint32_t take_id_before(std::string_view line, size_t& end, bool is_spaced) {
  const size_t colon = end - (is_spaced && line.substr(0, end).ends_with(": ") ? 2 : 1);
  if (end == 0 || line[colon] != ':') return 0;
  size_t start = colon;
  constexpr size_t kMostDigits = 8;
  while (start > 0 && is_hex_digit(line[start - 1]) && colon - start < kMostDigits) --start;
  const bool is_fraction = start > 1 && line[start - 1] == '.' && is_digit(line[start - 2]);
  // The first character of a paste is easily lost.
  if (colon - start < (start == 0 ? 3U : 4U) || is_fraction) return 0;
  const uint64_t id = parse_hex(line.substr(start, colon - start)).value_or(0);
  end = start;
  return static_cast<uint32_t>(id);
}

bool starts_relay(std::string_view text) {
  return text.starts_with("Call ") || text.starts_with("Ret ") || text.starts_with("CALL ") ||
         text.starts_with("RET ") || text.starts_with("Starting ");
}

size_t level_length(std::string_view text) {
  using namespace std::string_view_literals;
  for (const std::string_view level : {"trace:"sv, "warn:"sv, "err:"sv, "fixme:"sv}) {
    if (text.starts_with(level)) return level.size() - 1;
  }
  return 0;
}

// Whether a channel follows with a space on either side, as a machine translation of a report leaves it.
// Other programs write lines of that shape too, so only the channels that tell of a failure count.
bool is_spaced_out(std::string_view text) {
  if (!text.starts_with(' ')) return false;
  const size_t end = text.find(": ");
  return end != std::string_view::npos &&
         is_one_of(text.substr(1, end - 1), "seh virtual module loaddll ntdll sync msvcrt unwind");
}

std::optional<TraceLine> parse_at(std::string_view line, size_t at) {
  std::string_view rest = line.substr(at);
  TraceLine trace{.start = at};
  size_t space = 0;
  if (const size_t length = level_length(rest); length != 0) {
    trace.level = rest.substr(0, length);
    rest.remove_prefix(length + 1);
    space = is_spaced_out(rest) ? 1 : 0;
    rest.remove_prefix(space);
    const size_t colon = rest.find(':');
    if (colon == std::string_view::npos || !is_word_letter(rest.front()))
      return std::nullopt;  // DXVK writes "err:   text".
    trace.channel = rest.substr(0, colon);
    rest.remove_prefix(colon + 1 + space);
    trace.function = rest.substr(0, rest.find(' '));
    trace.message = rest.substr(trace.function.size());
    skip_blanks(trace.message);
  } else if (starts_relay(rest)) {
    trace.channel = "relay";
    trace.message = rest;
  } else {
    return std::nullopt;
  }
  trace.thread.thread = take_id_before(line, trace.start, space != 0);
  if (trace.thread.thread != 0) trace.thread.process = take_id_before(line, trace.start, space != 0);
  if (trace.level.empty() && trace.thread.thread == 0) return std::nullopt;
  return trace;
}

}  // namespace

std::optional<TraceLine> parse_trace_line(std::string_view line) {
  constexpr size_t kLongestPrefix = 200;
  const size_t limit = std::min(line.size(), kLongestPrefix);
  for (size_t at = 0; at < limit; ++at) {
    const char first = line[at];
    if (first < 'C') continue;  // Most of a time and of the ids
    const bool may_start = first == 't' || first == 'C' || first == 'R' || first == 'w' || first == 'f' ||
                           first == 'e' || first == 'S';
    if (!may_start || (at != 0 && is_word_letter(line[at - 1]))) continue;
    if (auto trace = parse_at(line, at)) return trace;
  }
  return std::nullopt;
}

}  // namespace symres::wine
