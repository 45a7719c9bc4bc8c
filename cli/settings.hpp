#pragma once

#include <array>
#include <string_view>

namespace symres::cli {

// A debugger setting. The adapters hold the values, and send them with each command.
struct Setting {
  std::string_view name;
  std::string_view choices;  // Separated by spaces, the default first; empty for free text
  std::string_view summary;
};

inline constexpr auto kSettings = std::to_array<Setting>({
    {"auto-load", "on off", "whether the debugger gets a Wine process's symbols without `symres load`"},
    {"stop-at", "signal unhandled first-chance",
     "where a Wine process stops: at any fault's signal, at an unhandled exception, or at every exception"},
    {"symbols", "", "more places to search for symbols, as -s takes them, separated by semicolons"},
    {"offline", "off on", "whether symres keeps off the network"},
});

}  // namespace symres::cli
