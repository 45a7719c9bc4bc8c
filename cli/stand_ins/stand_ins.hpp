#pragma once

#include <span>

#include "cli/session.hpp"

// What symres is when it is started under another tool's name. Each returns the exit status.
namespace symres::cli {

int run_as_addr2line(std::span<const std::string> words, Session& session);
int run_as_llvm_symbolizer(std::span<const std::string> words, Session& session);

// Calls `answer` with the operands if there are any, else with the lines of standard input as they come, and
// flushes after each call. False if the input cannot be read.
bool answer_requests(const std::vector<std::string>& operands, Console& console,
                     const std::function<void(std::span<const std::string_view>)>& answer);

}  // namespace symres::cli
