#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/resolve/ranking.hpp"

namespace symres::cli {

// The groups of options that a command can take.
enum class OptionGroup : uint8_t {
  target,
  debuggee,
  search,
  output,
  addresses,
  stacks,
  summary,
  kernel,
  perf_map,
  wine,
  setup
};

struct Options {
  std::vector<std::string> operands;

  std::vector<std::string> executables;
  std::string process;  // An id or a program's name
  std::string core;
  std::string wait_for;
  bool first_chance = false;
  std::vector<std::string> debugger_options;

  std::vector<std::string> symbols;
  std::string sysroot;
  std::string prefix;
  std::string wine;
  std::string steam_app;
  bool offline = false;

  bool json = false;
  bool no_demangle = false;
  bool verbose = false;
  std::string color = "auto";

  bool rva = false;
  bool file_offset = false;
  bool return_address = false;
  bool brief = false;

  bool all = false;
  std::string thread;
  bool scan = false;
  bool no_fold = false;

  bool summary = false;
  bool folded = false;
  bool follow = false;
  std::string kallsyms;
  std::string vmlinux;
  bool print = false;
  bool remove = false;

  [[nodiscard]] NameStyle name_style() const {
    return no_demangle ? NameStyle::linkage : NameStyle::demangled;
  }
  [[nodiscard]] bool uses_color(bool on_terminal) const {
    return color == "always" || (color == "auto" && on_terminal && environment("NO_COLOR").empty() &&
                                 environment("TERM") != "dumb");
  }
  [[nodiscard]] bool names_target() const {
    return !executables.empty() || !process.empty() || !core.empty();
  }
};

}  // namespace symres::cli
