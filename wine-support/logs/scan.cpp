#include "wine-support/logs/scan.hpp"

namespace symres::wine {
namespace {

void append_utf8(std::string& text, uint32_t code) {
  if (code < 0x800) {
    text += static_cast<char>(0xc0 | (code >> 6));
  } else {
    text += static_cast<char>(0xe0 | (code >> 12));
    text += static_cast<char>(0x80 | ((code >> 6) & 0x3f));
  }
  text += static_cast<char>(0x80 | (code & 0x3f));
}

}  // namespace

std::optional<std::string> take_wide_string(std::string_view& text) {
  std::string_view rest = text;
  if (!take(rest, "L\"")) return std::nullopt;
  const size_t close = rest.find('"');
  if (close == std::string_view::npos) return std::nullopt;
  const std::string_view escaped = rest.substr(0, close);
  text = rest.substr(close + 1);

  // Where separators are single, a backslash before four digits is a separator too.
  const bool doubled = contains(escaped, "\\\\") || !contains(escaped, ":\\");
  std::string value;
  for (size_t i = 0; i < escaped.size(); ++i) {
    const bool is_escape = doubled && escaped[i] == '\\';
    const auto code =
        is_escape && i + 4 < escaped.size() ? parse_hex(escaped.substr(i + 1, 4)) : std::nullopt;
    if (code && *code >= 0x80) {
      append_utf8(value, static_cast<uint32_t>(*code));
      i += 4;
    } else {
      value += escaped[i];
      if (is_escape && escaped.substr(i + 1).starts_with('\\')) ++i;
    }
  }
  return value;
}

}  // namespace symres::wine
