#pragma once

#include "core/resolve/module.hpp"
#include "core/unwind/rules.hpp"

// A companion is an ELF file that tells a stock debugger what a PE module's own files say.
namespace symres::companion {

struct CompanionOptions {
  // Presents a 32-bit module as 64-bit, for a 64-bit process. The debugger would misread its variables, so it
  // gets none.
  bool as_x64 = false;
  // Keeps only the first part of a function in several parts in the DWARF; the others still have symbols and
  // lines. LLDB 19 takes such a function to cover everything between its parts, and then cannot unwind what
  // lies there.
  bool contiguous_functions = false;
  bool with_debug_info = true;
  std::vector<unwind::FunctionRules> rules;  // Rules that replace the module's own
};

// Returns the bytes of the module's companion, which uses the module's link addresses. Damaged DWARF is left
// out, with a warning.
std::string write(Module& module, const CompanionOptions& options, const Warn& warn,
                  const Progress& progress);

// Returns a cache key that is equal for two modules only if they give the same companion.
std::string key_of(Module& module);

// Returns the source files that a companion names by Windows paths.
std::vector<std::string> windows_sources(Bytes companion);

// Returns an ELF file with one function of two bytes at address `entry`, whose symbol and debug name differ.
std::string write_stub(const Cpu& cpu, uint64_t entry, std::string_view symbol, std::string_view debug_name);

// Returns a copy of an ELF module in which `rules` take precedence over its own unwind rules.
std::string write_with_rules(const Image& image, const std::vector<unwind::FunctionRules>& rules);

}  // namespace symres::companion
