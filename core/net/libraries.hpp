#pragma once

#include <string>

#include "core/net/shared_library.hpp"

namespace symres::net {

inline SharedLibrary open_curl() { return SharedLibrary{"libcurl.so.4", "libcurl-gnutls.so.4"}; }
inline SharedLibrary open_debuginfod() { return SharedLibrary{"libdebuginfod.so.1"}; }

// The name of the one that a server of that kind needs, if it is not installed; else empty.
inline std::string missing_library(bool for_debuginfod) {
  if (for_debuginfod) return open_debuginfod().is_open() ? "" : "libdebuginfod";
  return open_curl().is_open() ? "" : "libcurl";
}

}  // namespace symres::net
