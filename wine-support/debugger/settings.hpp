#pragma once

#include "core/protocol/messages.hpp"

namespace symres::wine {

// Says where a fault stops a Wine process.
enum class StopAt : uint8_t { signal, unhandled, first_chance };

// Holds the values of the debugger's `symres` settings. The adapter keeps them, and sends them with each
// request.
struct DebuggerSettings {
  bool auto_load = true;
  StopAt stop_at = StopAt::signal;
  std::string symbols;
  bool offline = false;
  bool shows_debug_output = true;
  std::vector<std::string> awaited_modules;  // Globs in lower case
};

std::vector<protocol::SettingDescription> describe_settings();
DebuggerSettings read_settings(const std::vector<protocol::Setting>& values);

}  // namespace symres::wine
