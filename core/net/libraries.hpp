#pragma once

#include <string>

#include "core/net/shared_library.hpp"

namespace symres::net {

inline SharedLibrary open_curl() { return SharedLibrary{"libcurl.so.4", "libcurl-gnutls.so.4"}; }
inline SharedLibrary open_debuginfod() { return SharedLibrary{"libdebuginfod.so.1"}; }

// Returns the name of the library that a server of the given kind needs if it is not installed, and otherwise
// an empty string.
inline std::string missing_library(bool for_debuginfod) {
  if (for_debuginfod) return open_debuginfod().is_open() ? "" : "libdebuginfod";
  return open_curl().is_open() ? "" : "libcurl";
}

}  // namespace symres::net
