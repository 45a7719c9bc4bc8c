#include "core/names/rust_legacy.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/text.hpp"

namespace symres {
namespace {

std::optional<char> unescape(std::string_view code) {
  constexpr std::array<std::pair<std::string_view, char>, 8> kEscapes = {{{"SP", '@'},
                                                                          {"BP", '*'},
                                                                          {"RF", '&'},
                                                                          {"LT", '<'},
                                                                          {"GT", '>'},
                                                                          {"LP", '('},
                                                                          {"RP", ')'},
                                                                          {"C", ','}}};
  for (const auto& [name, character] : kEscapes) {
    if (code == name) return character;
  }
  const auto value = code.starts_with('u') ? parse_hex(code.substr(1)) : std::nullopt;
  return value && *value >= 0x20 && *value < 0x7f ? std::optional(static_cast<char>(*value)) : std::nullopt;
}

std::string decode_part(std::string_view part) {
  if (part.starts_with("_$")) part.remove_prefix(1);
  std::string text;
  while (!part.empty()) {
    const size_t close = part.starts_with('$') ? part.find('$', 1) : std::string_view::npos;
    const auto escaped = close == std::string_view::npos ? std::nullopt : unescape(part.substr(1, close - 1));
    if (escaped) {
      text += *escaped;
      part.remove_prefix(close + 1);
    } else if (part.starts_with("..")) {
      text += "::";
      part.remove_prefix(2);
    } else {
      text += part.front();
      part.remove_prefix(1);
    }
  }
  return text;
}

bool is_hash(std::string_view part) {
  return part.size() == 17 && part[0] == 'h' && parse_hex(part.substr(1));
}

}  // namespace

std::optional<std::string> demangle_legacy_rust(std::string_view name) {
  if (!name.starts_with("_ZN") || !contains(name, "17h")) return std::nullopt;
  name.remove_prefix(3);
  std::vector<std::string> parts;
  while (!name.starts_with('E')) {
    const size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    const auto length = parse_decimal(name.substr(0, digits));
    if (!length || *length > name.size() - digits) return std::nullopt;
    parts.push_back(decode_part(name.substr(digits, *length)));
    name.remove_prefix(digits + *length);
  }
  if (parts.size() < 2 || !is_hash(parts.back()) || (name != "E" && !name.starts_with("E.")))
    return std::nullopt;
  parts.pop_back();
  return join(parts, "::");
}

}  // namespace symres
