#pragma once

#include "cli/command.hpp"

namespace symres::cli {

// `words` follow the command's name. Nothing if they ask for help; the error is for bad usage.
Result<std::optional<Options>> parse_options(const Command& command, std::span<const std::string> words);

std::string help_for(const Command& command);
std::vector<std::string> option_names(const Command& command);

}  // namespace symres::cli
