#include "core/locate/configuration.hpp"

#include "core/base/file.hpp"
#include "core/base/text.hpp"
#include "core/net/url.hpp"

namespace symres {
namespace {

// Entries are separated by ';', as on Windows, or by ':' where that breaks neither a path nor a URL.
void add_places(std::string_view list, std::vector<std::string>& places) {
  for (const std::string_view entry : net::split_outside_credentials(list, ';')) {
    const bool is_whole = path_exists(std::string(entry)) || contains(entry, "*") || contains(entry, "://") ||
                          contains(entry, ":\\");
    for (const std::string_view place : split(entry, is_whole ? "" : ":")) places.emplace_back(place);
  }
}

// 500M, 10 GB, 1GiB
std::optional<uint64_t> parse_size(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = parse_decimal(text.substr(0, digits));
  const std::string unit = to_lower(trim(text.substr(digits)));
  const size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit.front());
  const bool has_known_ending = unit.size() < 2 || unit.substr(1) == "b" || unit.substr(1) == "ib";
  if (!number || power == std::string_view::npos || !has_known_ending || *number > UINT64_MAX >> (10 * power))
    return std::nullopt;
  return *number << (10 * power);
}

Result<void> apply_entry(std::string_view key, std::string_view value, Configuration& configuration) {
  if (key == "symbols") {
    configuration.symbols.emplace_back(value);
  } else if (key == "debuginfod") {
    configuration.debuginfod.emplace_back(value);
  } else if (key == "offline") {
    const std::string word = to_lower(value);
    if (!is_one_of(word, "on true yes 1 off false no 0")) return fail("expected on or off");
    configuration.offline = is_one_of(word, "on true yes 1");
  } else if (key == "cache-size") {
    if (!parse_size(value)) return fail("expected a size such as 500M or 10G");
    configuration.cache_size = *parse_size(value);
  } else if (key == "network-timeout") {
    constexpr uint64_t kLongestTimeout = 86400;
    if (parse_decimal(value).value_or(0) == 0) return fail("expected a number of seconds");
    configuration.network_timeout = std::chrono::seconds(std::min(*parse_decimal(value), kLongestTimeout));
  } else {
    return fail(
        "expected KEY = VALUE, with one of symbols, debuginfod, offline, cache-size and network-timeout");
  }
  return {};
}

void read_config_file(const std::string& path, Configuration& configuration, const Warn& warn) {
  const auto file = path_exists(path) ? Blob::map(path) : Blob();
  if (!file) warn(fmt::format("{}: {}", path, file.error().message));
  std::string_view text =
      file ? file->bytes().slice(file->bytes().starts_with("\xef\xbb\xbf") ? 3 : 0).text() : "";
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t sign = line.find('=');
    std::string_view value = trim(line.substr(sign + 1));
    if (value.size() > 1 && contains("\"'", value.substr(0, 1)) && value.back() == value.front())
      value = value.substr(1, value.size() - 2);
    // The line itself is not shown, since it may hold a password.
    if (const auto applied = apply_entry(
            sign == std::string_view::npos ? "" : to_lower(trim(line.substr(0, sign))), value, configuration);
        !applied)
      warn(fmt::format("{}:{}: {}", path, number, applied.error().message));
  }
}

}  // namespace

Configuration read_configuration(const Warn& warn) {
  Configuration configuration;
  add_places(environment("SYMRES_SYMBOLS"), configuration.symbols);
  const std::string base = environment("XDG_CONFIG_HOME");
  read_config_file(
      join_path(base.starts_with('/') ? base : environment("HOME") + "/.config", "symres/config"),
      configuration, warn);
  if (const std::string path = environment("_NT_SYMBOL_PATH"); !path.empty())
    configuration.symbols.push_back(path);
  for (const auto& [name, key] :
       {std::pair("SYMRES_CACHE_SIZE", "cache-size"), std::pair("SYMRES_NETWORK_TIMEOUT", "network-timeout"),
        std::pair("SYMRES_OFFLINE", "offline")}) {
    const std::string value = environment(name);
    if (const auto applied = value.empty() ? Result<void>() : apply_entry(key, value, configuration);
        !applied)
      warn(fmt::format("{}: {}", name, applied.error().message));
  }
  return configuration;
}

}  // namespace symres
