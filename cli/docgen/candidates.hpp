#pragma once

#include "cli/options/option_list.hpp"

namespace symres::cli {

// Says what can be completed for an option's value or a command's operands.
struct Candidates {
  enum class Kind : uint8_t { nothing, files, folders, processes, words };
  Kind kind = Kind::nothing;
  std::vector<std::string> words;
};

// Returns the candidates for a placeholder such as FILE, or for choices such as gdb|lldb.
Candidates candidates_for(std::string_view placeholder);
Candidates candidates_for(const Option& option);

}  // namespace symres::cli
