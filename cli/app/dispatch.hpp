#pragma once

#include "cli/commands/command.hpp"

namespace symres::cli {

// Runs one command line, without the program's name, and returns its exit status. `engine` is null in the
// shell.
int dispatch(std::span<const std::string> words, Console& console, wine::Workspace& workspace,
             wine::Engine* engine);

// Runs symres as addr2line or llvm-symbolizer, if `program` is such a name, and returns the exit status.
std::optional<int> run_as_other_tool(std::string_view program, std::span<const std::string> words,
                                     Console& console, wine::Workspace& workspace);

}  // namespace symres::cli
