#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/text.hpp"

// These functions scan log lines. Those whose names start with `take` consume the front of the text, but only
// if they succeed.
namespace symres::wine {

constexpr bool is_hex_digit(char c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }
constexpr bool is_word_letter(char c) {
  return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

inline void skip_blanks(std::string_view& text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
}

// Consumes `literal`, and returns whether it was there. Blanks may come first.
inline bool take(std::string_view& text, std::string_view literal) {
  std::string_view rest = text;
  skip_blanks(rest);
  if (!rest.starts_with(literal)) return false;
  text = rest.substr(literal.size());
  return true;
}

// Consumes a whole word of `min_digits` to 16 hexadecimal digits, with or without 0x. Blanks may come first.
inline std::optional<uint64_t> take_hex(std::string_view& text, size_t min_digits = 1) {
  std::string_view rest = text;
  skip_blanks(rest);
  if (rest.size() > 1 && rest[0] == '0' && (rest[1] | 0x20) == 'x') rest.remove_prefix(2);
  const auto digits = static_cast<size_t>(std::ranges::find_if_not(rest, is_hex_digit) - rest.begin());
  if (digits < std::max<size_t>(min_digits, 1) || digits > 16 ||
      (digits < rest.size() && is_word_letter(rest[digits])))
    return std::nullopt;
  text = rest.substr(digits);
  return parse_hex(rest.substr(0, digits));
}

inline std::optional<uint64_t> take_decimal(std::string_view& text) {
  skip_blanks(text);
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto value = parse_decimal(text.substr(0, digits));
  if (value) text.remove_prefix(digits);
  return value;
}

// Returns the text after the first `marker`.
inline std::optional<std::string_view> after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  return at == std::string_view::npos ? std::nullopt : std::optional(text.substr(at + marker.size()));
}

inline std::optional<uint64_t> hex_after(std::string_view text, std::string_view marker,
                                         size_t min_digits = 1) {
  auto rest = after(text, marker);
  return rest ? take_hex(*rest, min_digits) : std::nullopt;
}

// Returns the line without the quoting and indentation that a paste gives every line.
inline std::string_view unquoted(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of("> \t|"), line.size()));
}

// Returns the line without its prefix, if that looks like an earlier line's. Their digits may differ.
inline std::string_view without_prefix(std::string_view line, std::string_view earlier) {
  const auto is_alike = [](char a, char b) { return a == b || (is_digit(a) && is_digit(b)); };
  return std::ranges::equal(line.substr(0, earlier.size()), earlier, is_alike) ? line.substr(earlier.size())
                                                                               : line;
}

// Consumes a string in Wine's L"..." form, and returns it unescaped as UTF-8. A paste may have halved the
// backslashes.
std::optional<std::string> take_wide_string(std::string_view& text);
// Does the same for a message, which unlike a path can have quotes and line breaks, and may be cut short.
std::optional<std::string> take_wide_text(std::string_view& text);

}  // namespace symres::wine
