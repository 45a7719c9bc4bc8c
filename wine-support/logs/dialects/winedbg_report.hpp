#pragma once

#include <vector>

#include "wine-support/logs/state/log_state.hpp"
#include "wine-support/logs/text/winedbg_lines.hpp"

// Holds a winedbg report as it was written, before any of it is interpreted.
namespace symres::wine::winedbg {

struct Report {
  std::optional<ExceptionLine> exception;
  std::vector<Value> registers;
  std::vector<Value> stack_words;
  std::vector<Frame> frames;
  std::vector<TableRow> table;
  std::string disassembly;  // Of the first frame's instruction
  bool is_arm = false;
  ThreadId thread;
  std::string program;
  std::string wine_build;
};

// Adds a finished report's modules and addresses to the log's state, and its crash if it describes one.
void interpret(const Report& report, LogState& log);

}  // namespace symres::wine::winedbg
