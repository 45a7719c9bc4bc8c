#pragma once

#include <string>

namespace symres::plugin {

// Functions of LLDB's that the plugin uses and the LLDB around it lacks; one of each kind, or empty.
struct MissingFunctions {
  std::string needed;    // Calling it would end LLDB
  std::string optional;  // The plugin tests for it first
};

MissingFunctions find_missing_functions();

}  // namespace symres::plugin
