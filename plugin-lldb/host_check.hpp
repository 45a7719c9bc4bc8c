#pragma once

#include <string>

namespace symres::plugin {

// Returns why the plugin cannot serve the LLDB that has loaded it, or an empty string if it can.
std::string why_host_is_unusable();

}  // namespace symres::plugin
