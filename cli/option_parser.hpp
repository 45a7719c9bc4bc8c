#pragma once

#include "cli/command.hpp"

namespace symres::cli {

// `words` follow the command's name. Nothing if they ask for help; the error is for bad usage.
Result<std::optional<Options>> parse_options(const Command& command, std::span<const std::string> words);

std::string help_for(const Command& command);

struct OptionDescription {
  std::string letter;  // Empty if it has none
  std::string name;    // Without its dashes
  std::string value;   // FILE, PID and so on; empty for a flag
  std::string summary;
};
std::vector<OptionDescription> describe_options(const Command& command);

}  // namespace symres::cli
