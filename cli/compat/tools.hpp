#pragma once

#include "cli/output/console.hpp"
#include "cli/output/exit_status.hpp"

// symres imitates these tools when it is started under their names.
namespace symres::cli {

// Each of these returns the exit status.
int run_as_addr2line(std::span<const std::string> words, Console& console, wine::Workspace& workspace);
int run_as_llvm_symbolizer(std::span<const std::string> words, Console& console, wine::Workspace& workspace);

// Calls `answer` with the operands if there are any, else with the lines of standard input as they come, and
// flushes after each call. Returns false if the input cannot be read.
bool answer_requests(const std::vector<std::string>& operands, Console& console,
                     const std::function<void(std::span<const std::string_view>)>& answer);

}  // namespace symres::cli
