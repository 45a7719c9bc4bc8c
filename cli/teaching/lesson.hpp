#pragma once

#include <map>

#include "wine-support/debugging/watch_points.hpp"

namespace symres::cli {

// All that a debugger should know of a Wine process now. The adapter works out what has changed.
struct Lesson {
  struct File {
    std::string path;
    uint64_t slide = 0;    // What to add to its addresses
    RuntimeAddress probe;  // An address in its code
  };
  // For a process that has yet to start: a function in a file of this name, or a link address in the file at
  // this path.
  struct EarlyWatch {
    std::string module;
    std::string function;
    LinkAddress address;
  };

  // Wine's loader has a `main` of its own, so breakpoints on that name wait until Windows code is mapped.
  bool is_starting = false;
  bool has_both_widths = false;
  std::vector<File> files;
  std::vector<RuntimeAddress> replaced;  // The debugger's own modules here give way to ours
  std::vector<RuntimeAddress> watches;   // Where to break, and ask for the next lesson
  std::vector<EarlyWatch> early_watches;
  std::vector<RuntimeRange> assisted;  // Where an unwinder has to ask the engine
  std::optional<RuntimeAddress> stack_switch;
  std::map<std::string, std::string> source_paths;
  std::vector<std::string> passed_signals;
  std::optional<wine::CaughtException> exception;  // Set if the process should stay stopped
};

}  // namespace symres::cli
