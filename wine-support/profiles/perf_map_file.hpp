#pragma once

#include <set>

#include "core/base/file.hpp"
#include "core/process/live_process.hpp"

namespace symres::wine {

// We name entries MODULE!FUNCTION, which no JIT does.
bool is_module_entry(std::string_view name);

// A process's perf map, to which we add the functions of its Windows modules. The process may write to it
// too, and what it wrote is never changed.
class PerfMapFile {
 public:
  // The folder is everyone's, so this refuses links, and the files of other users.
  static Result<PerfMapFile> open(uint64_t pid, const LiveProcess& process, const Warn& warn);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Adds the lines that it lacks. Earlier ones of ours stay, for earlier samples, unless these overlap them.
  Result<void> add(const std::set<std::string>& lines);
  // Then the process may write over what was added.
  [[nodiscard]] bool is_open_in_process() const;

 private:
  PerfMapFile(uint64_t pid, std::string path, FileDescriptor file)
      : pid_(pid), path_(std::move(path)), file_(std::move(file)) {}

  bool blank_replaced_lines(std::string_view text, const std::set<std::string>& lines) const;

  uint64_t pid_;
  std::string path_;
  FileDescriptor file_;
};

}  // namespace symres::wine
