#pragma once

#include "cli/command.hpp"

namespace symres::cli {

// Runs one command line, without the program's name, and returns its exit status.
int dispatch(std::span<const std::string> words, Session& session);

std::string overall_help(bool in_debugger);

}  // namespace symres::cli
