#pragma once

#include "core/resolve/module.hpp"
#include "core/unwind/rules.hpp"

// A companion is an ELF file that tells a stock debugger what a PE module's own files say.
namespace symres::companion {

struct Recipe {
  // For a 32-bit module in a 64-bit process. The debugger would misread its variables, so it gets none.
  bool widen = false;
  // LLDB 19 takes a function in several parts to cover all between them, and then cannot unwind what lies
  // there. With this, the DWARF of such a function keeps only its first part; the others still have symbols
  // and lines.
  bool contiguous_functions = false;
  bool with_debug_info = true;
  std::vector<unwind::FunctionRules> rules;  // These take the place of the module's own
};

// Its addresses are the module's link addresses. Damaged DWARF is left out, with a warning.
std::string write(Module& module, const Recipe& recipe, const Warn& warn, const Progress& progress);

// Equal for two modules only if they give the same companion.
std::string key_of(Module& module);

// The source files that a companion names by Windows paths.
std::vector<std::string> windows_sources(Bytes companion);

// A file with one function of two bytes at address `entry`, whose symbol and debug name differ.
std::string write_stub(bool wide, uint64_t entry, std::string_view symbol, std::string_view debug_name);

// A copy of an ELF module in which these rules outrank its own.
std::string write_with_rules(const Image& image, const std::vector<unwind::FunctionRules>& rules);

}  // namespace symres::companion
