#include "core/net/url.hpp"

#include <fmt/core.h>

#include "core/base/text.hpp"

namespace symres::net {

bool is_url(std::string_view text) {
  return equal_ignoring_case(text.substr(0, 7), "http://") ||
         equal_ignoring_case(text.substr(0, 8), "https://");
}

std::string url_under(std::string_view server, std::string_view path) {
  const size_t query = std::min(server.find('?'), server.size());
  std::string url(server.substr(0, query));
  while (url.ends_with('/')) url.pop_back();
  for (const std::string_view part : split(path, "/")) {
    url += part == "." || part == ".." ? "/_" : "/";
    for (const char letter : part) {
      const auto byte = static_cast<unsigned char>(letter);
      const bool is_plain = byte < 0x80 && (std::isalnum(byte) != 0 || contains("-._~", {&letter, 1}));
      url += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
    }
  }
  return url.append(server.substr(query));
}

std::string without_credentials(std::string_view text) {
  std::string shown;
  for (size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://")) {
    shown += text.substr(0, at + 3);
    text.remove_prefix(at + 3);
    // A password that was never escaped may hold slashes, so all before the last @ goes.
    std::string_view rest = text.substr(0, text.find("://"));
    rest = rest.substr(0, rest.find_first_of(" ;", rest.rfind('@') + 1));
    text.remove_prefix(rest.size());
    rest.remove_prefix(rest.rfind('@') + 1);
    shown += rest.substr(0, rest.find('?'));
  }
  return shown.append(text);
}

}  // namespace symres::net
