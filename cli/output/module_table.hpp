#pragma once

#include "cli/output/console.hpp"
#include "core/resolve/address_space.hpp"

namespace symres::cli {

// Prints where each module is, and the state of its symbols.
void print_modules(const std::vector<const PlacedModule*>& modules, bool as_json, Console& console);

}  // namespace symres::cli
