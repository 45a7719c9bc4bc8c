#include "core/net/url.hpp"

#include <fmt/core.h>

#include "core/base/file.hpp"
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

std::vector<std::string_view> split_outside_credentials(std::string_view list, char separator) {
  std::vector<std::string_view> pieces;
  while (!list.empty()) {
    size_t end = std::min(list.find(separator), list.size());
    const size_t scheme = list.substr(0, end).find("://");
    if (scheme != std::string_view::npos) {
      // The credentials end at the last @ before the next URL, unless the separator follows a whole host.
      const size_t sign = list.substr(0, list.find("://", scheme + 3)).rfind('@');
      const std::string_view start = list.substr(scheme + 3, end - scheme - 3);
      const bool has_whole_host = start.find('/') < start.find(':') ||
                                  contains(start.substr(std::min(start.find('@'), start.size())), "/");
      const size_t last = list.rfind(separator, sign) + 1;
      if (sign != std::string_view::npos && sign > end && !has_whole_host &&
          !path_exists(std::string(list.substr(last, list.find(separator, sign) - last))))
        end = std::min(list.find(separator, sign), list.size());
    }
    if (end != 0) pieces.push_back(list.substr(0, end));
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return pieces;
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
