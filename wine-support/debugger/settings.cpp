#include "wine-support/debugger/settings.hpp"
#include "core/base/text.hpp"

namespace symres::wine {

std::vector<protocol::SettingDescription> describe_settings() {
  return {
      {"auto-load",
       "whether the debugger gets a Wine process's symbols without `symres load`",
       {"on", "off"}},
      {"stop-at",
       "where a Wine process stops: at any fault's signal, at an unhandled exception, or at every exception",
       {"signal", "unhandled", "first-chance"}},
      {"stop-on-load",
       "the DLLs whose loading stops the process, separated by spaces; * and ? match as in a shell"},
      {"debug-output", "whether the text of OutputDebugString is shown", {"on", "off"}},
      {"symbols", "more places to search for symbols, as -s takes them, separated by semicolons"},
      {"offline", "whether symres keeps off the network", {"off", "on"}},
  };
}

DebuggerSettings read_settings(const std::vector<protocol::Setting>& values) {
  DebuggerSettings settings;
  for (const auto& [name, value] : values) {
    if (name == "auto-load") settings.auto_load = value == "on";
    if (name == "stop-at" && value == "unhandled") settings.stop_at = StopAt::unhandled;
    if (name == "stop-at" && value == "first-chance") settings.stop_at = StopAt::first_chance;
    if (name == "stop-on-load") {
      for (const std::string_view word : split(value, " ,;"))
        settings.awaited_modules.push_back(to_lower(word));
    }
    if (name == "debug-output") settings.shows_debug_output = value == "on";
    if (name == "symbols") settings.symbols = value;
    if (name == "offline") settings.offline = value == "on";
  }
  return settings;
}

}  // namespace symres::wine
