#pragma once

#include <string>
#include <string_view>

namespace symres::net {

bool is_url(std::string_view text);

// `path` has slashes between its parts, which may be any bytes and stay under the server's own path.
std::string url_under(std::string_view server, std::string_view path);

// Any text, less the user, password and query of each URL in it.
std::string without_credentials(std::string_view text);

}  // namespace symres::net
