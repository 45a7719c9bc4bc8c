#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace symres::net {

bool is_url(std::string_view text);

// Returns the URL of `path` on a server. `path` has slashes between its parts, which may be any bytes and
// stay under the server's own path.
std::string url_under(std::string_view server, std::string_view path);

// Splits a list of paths and URLs at `separator`, except where that is part of a URL's user or password.
std::vector<std::string_view> split_outside_credentials(std::string_view list, char separator);

// Returns `text` without the user, password and query of each URL in it.
std::string without_credentials(std::string_view text);

}  // namespace symres::net
