#pragma once

#include <span>
#include <string>

namespace symres::cli {

// Runs `symres engine`, which serves an adapter over the socket on standard input until that closes. With
// `--describe KIND` it prints one of the files that the build installs instead.
int run_engine(std::span<const std::string> words);

}  // namespace symres::cli
