#pragma once

#include <set>

#include "core/base/file.hpp"
#include "core/listings/perf_map.hpp"
#include "core/process/live_process.hpp"

namespace symres::wine {

// Adds the functions of a process's Windows modules to its perf map. The process may write to the map too,
// and what it wrote is never changed.
class PerfMapFile {
 public:
  // Opens the process's map. Anyone can write to its folder, so this refuses links and other users' files.
  static Result<PerfMapFile> open(uint64_t pid, const LiveProcess& process, const Warn& warn);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Adds the lines that the map lacks. Our earlier entries stay, since earlier samples need them, unless a
  // new entry overlaps them. That entry then says that the code may also be the earlier module's.
  Result<void> add(const std::set<std::string>& lines);
  // Whether the process has the map open, in which case it may write over what was added.
  [[nodiscard]] bool is_open_in_process() const;

 private:
  PerfMapFile(uint64_t pid, uid_t owner, FileDescriptor file, Warn warn)
      : pid_(pid),
        owner_(owner),
        path_(perf_map::path_for(pid)),
        file_(std::move(file)),
        warn_(std::move(warn)) {}

  [[nodiscard]] bool update(std::string_view text, const std::set<std::string>& lines) const;

  uint64_t pid_;
  uid_t owner_;
  std::string path_;
  FileDescriptor file_;
  Warn warn_;
};

}  // namespace symres::wine
