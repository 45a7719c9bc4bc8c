#include "core/locate/symbol_path.hpp"

#include <array>

#include "core/base/file.hpp"
#include "core/base/text.hpp"
#include "core/net/url.hpp"

namespace symres {
namespace {

constexpr auto kPublicServers = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"microsoft", "https://msdl.microsoft.com/download/symbols"},
    {"proton", "https://proton-archive.steamos.cloud"},
});

// Returns the URL that `text` names, or an empty string if it names no server.
std::string url_for(std::string_view text) {
  for (const auto& [name, url] : kPublicServers) {
    if (equal_ignoring_case(text, name) && !path_exists(std::string(text))) return std::string(url);
  }
  return net::is_url(text) ? std::string(text) : "";
}

bool is_windows_path(std::string_view path) {
  return path.starts_with("\\\\") || (path.size() > 1 && path[1] == ':');
}

// Expands ~/ and Wine's Z: drive, since no shell has expanded what comes from a file or follows a star.
std::string local_path(std::string_view text) {
  if (text.starts_with("~/")) return environment("HOME").append(text.substr(1));
  std::string path(equal_ignoring_case(text.substr(0, 2), "z:") ? text.substr(2) : text);
  if (path.size() != text.size()) std::ranges::replace(path, '\\', '/');
  return path;
}

class SymbolPathParser {
 public:
  explicit SymbolPathParser(const Warn& warn) : warn_(warn) {}

  void add_element(std::string_view element) {
    element = trim(element);
    if (element.size() > 1 && element.starts_with('"') && element.ends_with('"'))
      element = element.substr(1, element.size() - 2);
    const size_t star = element.find('*');
    const std::string keyword = to_lower(element.substr(0, star));
    if (star == std::string_view::npos || (keyword != "srv" && keyword != "symsrv" && keyword != "cache")) {
      if (!add_server(element, cache_) && !element.empty()) path_.places.push_back(local_path(element));
      return;
    }
    std::vector<std::string_view> parts = net::split_outside_credentials(element.substr(star), '*');
    if (keyword == "symsrv" && !parts.empty()) parts.erase(parts.begin());  // The client's DLL
    std::string downstream = keyword == "cache" ? "" : cache_;
    for (const std::string_view& part : parts) {
      if (add_server(part, downstream)) continue;
      const std::string folder = local_path(part);
      const bool is_source = keyword != "cache" && &part == &parts.back();
      if (is_source && !is_folder(folder)) warn_(fmt::format("{}: there is no such symbol store", folder));
      // A path as copied from Windows names a cache that this machine does not have; ours takes its place.
      if (is_windows_path(folder)) continue;
      path_.stores.push_back(folder.starts_with('/') ? folder : join_path(real_path("."), folder));
      if (downstream.empty()) downstream = path_.stores.back();
    }
    if (keyword == "cache") cache_ = downstream;
  }

  SymbolPath take() { return std::move(path_); }

 private:
  bool add_server(std::string_view text, const std::string& downstream) {
    const std::string url = url_for(text);
    if (!url.empty() && std::ranges::count(path_.servers, url, &SymbolServer::url) == 0)
      path_.servers.push_back({url, downstream});
    if (url.empty() && contains(text, "://"))
      warn_(fmt::format("{}: only http and https servers can be used", net::without_credentials(text)));
    // Taken for a folder, a URL without its scheme would have its password printed.
    const std::string_view authority = text.substr(0, text.rfind('@'));
    const bool lacks_scheme = !contains(text, "://") && authority != text && !is_windows_path(text) &&
                              authority.find(':') < authority.find('/') && !path_exists(std::string(text));
    if (lacks_scheme)
      warn_(fmt::format("{}: a server's URL must start with http:// or https://",
                        text.substr(authority.size() + 1)));
    return !url.empty() || contains(text, "://") || lacks_scheme;
  }

  const Warn& warn_;
  SymbolPath path_;
  std::string cache_;
};

}  // namespace

SymbolPath parse_symbol_path(const std::vector<std::string>& entries, const Warn& warn) {
  SymbolPathParser parser(warn);
  for (const std::string& entry : entries) {
    for (const std::string_view element : path_exists(entry) ? std::vector<std::string_view>{entry}
                                                             : net::split_outside_credentials(entry, ';'))
      parser.add_element(element);
  }
  return parser.take();
}

}  // namespace symres
