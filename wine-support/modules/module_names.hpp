#pragma once

#include <string>
#include <string_view>

namespace symres::wine {

// Whether a name in a log may mean this file. Logs drop extensions, change case, cut long names and garble
// letters outside ASCII, and pasting changes white space. `is_elf` lets `imm32` be imm32.dll.so.
bool may_name_file(std::string_view logged, std::string_view file_name, bool is_elf = false);

// Whether two spellings from logs may be of one module.
bool may_be_same_name(std::string_view left, std::string_view right);

// Returns, in lower case, the start of the name that neither logging nor pasting can have changed.
std::string certain_prefix(std::string_view logged);

// Whether the name ends as Windows programs and libraries do.
bool has_pe_extension(std::string_view name);

// Whether a perf map's entry was written by `symres perf-map`, which names them MODULE!FUNCTION as no JIT
// does.
bool is_module_entry(std::string_view name);

}  // namespace symres::wine
