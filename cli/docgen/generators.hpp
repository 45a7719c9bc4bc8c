#pragma once

#include <string>

// The build writes these files from the table of commands, so that they cannot disagree with it.
namespace symres::cli {

// Returns the encoded protocol::AdapterDescription.
std::string adapter_description();
std::string manual_page();
std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace symres::cli
