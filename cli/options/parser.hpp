#pragma once

#include <optional>
#include <span>

#include "cli/options/option_list.hpp"

namespace symres::cli {

// Describes a command's operands.
struct OperandSyntax {
  std::string_view usage;  // As the usage line shows them
  size_t min = 0;
  size_t max = SIZE_MAX;
  bool wraps_program = false;      // Everything from the first operand on belongs to that program
  bool takes_expressions = false;  // A debugger should complete them as it does expressions
};

struct ParsedWords {
  bool wants_help = false;
  std::vector<std::string> operands;
};

// Parses the words after a command's name, and sets the options' variables. The error is for bad usage.
Result<ParsedWords> parse_words(std::span<const std::string> words, const OptionList& options,
                                const OperandSyntax& operands);

// Returns the part of a command's help that lists its options.
std::string format_options(const OptionList& options);

}  // namespace symres::cli
