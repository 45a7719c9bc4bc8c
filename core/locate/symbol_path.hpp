#pragma once

#include <string>
#include <vector>

#include "core/base/result.hpp"

namespace symres {

struct SymbolServer {
  std::string url;
  std::string downstream;  // A store of the user's that keeps what comes from it; empty for our cache

  friend auto operator<=>(const SymbolServer&, const SymbolServer&) = default;
};

// Holds the places that the user has named, sorted by kind.
struct SymbolPath {
  std::vector<std::string> places;  // Files, and folders to search at any depth
  std::vector<std::string> stores;  // Folders in which a file is at NAME/KEY/NAME
  std::vector<SymbolServer> servers;
};

// Sorts the user's entries by kind. Each entry is a path, a URL, a public server's short name, or a list in
// the syntax of _NT_SYMBOL_PATH.
SymbolPath parse_symbol_path(const std::vector<std::string>& entries, const Warn& warn);

}  // namespace symres
