#pragma once

#include <vector>

#include "wine-support/logs/log_state.hpp"

// A winedbg report as it is written, before any of it is interpreted.
namespace symres::wine::winedbg {

struct ExceptionLine {
  uint64_t line = 0;
  bool fatal = true;
  std::string wording;
  unsigned address_size = 0;
  std::optional<RuntimeAddress> address;
};

struct Frame {
  uint64_t line = 0;
  std::optional<uint64_t> number;  // Missing if the line has lost its start
  bool is_first = false;
  RuntimeAddress address;
  std::string module;
  std::optional<uint64_t> offset;  // From the module's base, and one too small in old reports
  std::string symbol;
  uint64_t distance = 0;                  // From the symbol
  bool has_source_line = false;           // So the symbol is from debug information, and no guess
  std::optional<uint64_t> frame_pointer;  // Missing if the line was cut short
  uint32_t process = 0;                   // Under `bt all`
};

struct TableRow {
  RuntimeRange range;
  bool is_elf = false;
  bool is_nested = false;  // The PE header inside an ELF file
  bool is_builtin = false;
  std::optional<bool> had_dwarf;
  std::vector<std::string> names;
};

struct Value {
  uint64_t line = 0;
  std::string label;
  uint64_t value = 0;
};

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

// Turns a finished report into modules, mentions and, if it tells of one, a crash.
void interpret(const Report& report, LogState& log);

}  // namespace symres::wine::winedbg
