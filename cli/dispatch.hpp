#pragma once

#include "cli/command.hpp"

namespace symres::cli {

// Runs one command line, without the program's name, and returns its exit status.
int dispatch(std::span<const std::string> words, Session& session);

std::string overall_help(bool in_debugger);

// Nothing unless `program`, the name that symres was started by, is that of a tool which it stands in for.
std::optional<int> stand_in(std::string_view program, std::span<const std::string> words, Session& session);

}  // namespace symres::cli
