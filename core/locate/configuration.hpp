#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/base/result.hpp"

namespace symres {

// What $XDG_CONFIG_HOME/symres/config and the environment say. docs/getting-symbols.md lists the keys.
struct Configuration {
  std::vector<std::string> symbols;
  std::vector<std::string> debuginfod;
  bool offline = false;
  uint64_t cache_size = uint64_t{10} << 30;
  std::chrono::seconds network_timeout{15};
};

// A line that cannot be used gets a warning, and the others hold.
Configuration read_configuration(const Warn& warn);

}  // namespace symres
