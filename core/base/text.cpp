#include "core/base/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace symres {
namespace {

constexpr std::string_view kPathSeparators = "/\\";

char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// A constant radix lets the compiler drop the code for all others.
template <int kRadix>
[[gnu::flatten]] std::optional<uint64_t> parse_number(std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, kRadix);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Returns whether all bytes are from space to tilde. Nearly all text is, so it is tested a word at a time.
bool is_plain_ascii(std::string_view text) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  if (text.size() < sizeof(uint64_t))
    return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  uint64_t outside = 0;
  const auto test = [&](size_t at) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    outside |= word | (word + kEachByte) | (word - (kEachByte * ' '));
  };
  for (size_t at = 0; at + sizeof(uint64_t) < text.size(); at += sizeof(uint64_t)) test(at);
  test(text.size() - sizeof(uint64_t));
  return (outside & (kEachByte << 7)) == 0;
}

// Returns the length of the harmless UTF-8 character that starts `text`, or 0.
size_t harmless_character_length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t length = 2 + static_cast<size_t>(lead >= 0xe0) + static_cast<size_t>(lead >= 0xf0);
  if (text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((static_cast<uint8_t>(next) & 0xc0) != 0x80) return 0;
    code = (code << 6) | (static_cast<uint8_t>(next) & 0x3fU);
  }
  constexpr std::array<uint32_t, 3> kSmallestAllowed = {0xa0, 0x800, 0x10000};
  const bool invalid = code < kSmallestAllowed[length - 2] || code > 0x10ffff || (code >> 11) == 0x1b;
  const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
                        code == 0x200e || code == 0x200f || code == 0x61c;
  return invalid || reorders ? 0 : length;
}

}  // namespace

std::string hex(uint64_t value) {
  std::string text;
  append_hex(text, value);
  return text;
}

void append_hex(std::string& out, uint64_t value) {
  std::array<char, 18> digits = {'0', 'x'};
  out.append(digits.data(), std::to_chars(digits.data() + 2, digits.end(), value, 16).ptr - digits.data());
}

void append_decimal(std::string& out, uint64_t value) {
  std::array<char, 20> digits = {};
  out.append(digits.data(), std::to_chars(digits.data(), digits.end(), value).ptr - digits.data());
}

std::string hex_bytes(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return text;
}

std::optional<uint64_t> parse_hex(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  return parse_number<16>(text);
}

std::optional<uint64_t> parse_decimal(std::string_view text) { return parse_number<10>(text); }

std::string to_lower(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), lower_letter);
  return lowered;
}

std::string to_upper(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper)
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return upper;
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower_letter, lower_letter);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, " "), word) != 0;
}

bool matches_glob(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string_view take_word(std::string_view& text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  const auto* const start = std::ranges::find_if_not(text, is_blank);
  const auto* const end = std::find_if(start, text.end(), is_blank);
  text = {end, text.end()};
  return {start, end};
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  size_t start = text.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const size_t end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  // fmt::join needs a function that fmt_library.cpp does not emit in an optimised build.
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.find_last_of(kPathSeparators) + 1);
}

std::string_view folder_of(std::string_view path) {
  const size_t last = path.find_last_of(kPathSeparators);
  if (last == std::string_view::npos) return {};
  return path.substr(0, std::max<size_t>(last, 1));
}

std::string_view without_extension(std::string_view name) { return name.substr(0, name.rfind('.')); }

bool is_absolute(std::string_view path) {
  return path.starts_with('/') || path.starts_with('\\') || (path.size() > 1 && path[1] == ':');
}

std::string join_path(std::string_view folder, std::string_view name) {
  if (folder.empty()) return std::string(name);
  const bool has_separator = folder.ends_with('/') || folder.ends_with('\\') || name.starts_with('/');
  return std::string(folder).append(has_separator ? "" : "/").append(name);
}

std::string printable(std::string_view text) {
  std::string shown;
  append_printable(shown, text);
  return shown;
}

void append_printable(std::string& out, std::string_view text) {
  if (is_plain_ascii(text)) {
    out += text;
    return;
  }
  while (!text.empty()) {
    const size_t length = harmless_character_length(text);
    if (length == 0) {
      out += fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
}

bool is_printable(std::string_view text) { return is_plain_ascii(text) || printable(text) == text; }

void mask_controls(std::span<char> text) {
  if (is_plain_ascii({text.data(), text.size()})) return;
  while (!text.empty()) {
    const size_t length = harmless_character_length({text.data(), text.size()});
    // A letter of an old code page, which a path may need, starts no UTF-8 sequence.
    const bool is_letter =
        static_cast<uint8_t>(text[0]) >= 0xc0 && (text.size() == 1 || (text[1] & 0xc0) != 0x80);
    if (length == 0 && !is_letter) text[0] = '?';
    text = text.subspan(std::max<size_t>(length, 1));
  }
}

std::string with_controls_masked(std::string_view text) {
  std::string masked(text);
  mask_controls(masked);
  return masked;
}

void mask_name(std::span<char> name) {
  if (is_plain_ascii({name.data(), name.size()})) return;
  while (!name.empty()) {
    const size_t length = harmless_character_length({name.data(), name.size()});
    if (length == 0) name[0] = '?';
    name = name.subspan(std::max<size_t>(length, 1));
  }
}

std::string masked_name(std::string_view name) {
  std::string masked(name);
  mask_name(masked);
  return masked;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace symres
