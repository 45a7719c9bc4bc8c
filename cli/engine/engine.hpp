#pragma once

#include <span>
#include <string>

namespace symres::cli {

// `symres engine` serves an adapter over the socket on standard input until that closes.
// `symres engine --describe` prints the commands for the adapters to register.
int run_engine(std::span<const std::string> words);

}  // namespace symres::cli
