#pragma once

#include <string>
#include <vector>

// Files that the build makes from the table of commands, so that they cannot disagree with it.
namespace symres::cli {

// For the adapters. The first message is the overall help; each other is a command's name, summary, help and
// options, or a setting's name, summary and choices.
std::string adapter_commands();
std::string manual_page();
std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace symres::cli
