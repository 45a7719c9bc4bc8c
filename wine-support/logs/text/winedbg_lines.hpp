#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/address.hpp"

// These functions parse single lines of a winedbg report, from Wine 1 to 10. They skip any prefix, and accept
// any white space for a tab.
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
  bool has_source_line = false;           // If so, the symbol is from debug information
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

// Parses the line that starts a report:
// Unhandled exception: page fault on write access to 0x00000008 in 32-bit code (0x00412f3a).
std::optional<ExceptionLine> parse_exception(std::string_view line);

// Parses a frame of a backtrace:
// =>0 0x00412f3a in demo (+0x12f3a) (0x0032fd10)
//   1 0x00412f3a draw+0x30(x=1) [Z:\src\d.c:44] in demo (0x0032fd10)
std::optional<Frame> parse_frame(std::string_view line);

// Parses a row of the module table:
// PE-Wine 7b600000-7b756000 Deferred kernel32
std::optional<TableRow> parse_table_row(std::string_view line);

// Parses a row such as `rax:0000000000000000 rbx:0000000000160000`. Returns nothing if the line has no
// register at all.
std::optional<std::vector<Value>> parse_registers(std::string_view line);

// Parses a row of the stack dump:
// 0x0061fe24:  00e814ff 0061fe34 00404052 00e80000
std::vector<Value> parse_stack_row(std::string_view line);

}  // namespace symres::wine::winedbg
