#pragma once

#include <set>

#include "core/base/file.hpp"
#include "core/listings/perf_map.hpp"
#include "core/process/live_process.hpp"

namespace symres::wine {

// A process's perf map, to which we add the functions of its Windows modules. The process may write to it
// too, and what it wrote is never changed.
class PerfMapFile {
 public:
  // The folder is everyone's, so this refuses links, and the files of other users.
  static Result<PerfMapFile> open(uint64_t pid, const LiveProcess& process, const Warn& warn);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Adds the lines that it lacks. Earlier ones of ours stay, for earlier samples, unless these overlap them;
  // then the new entry says that it may be either.
  Result<void> add(const std::set<std::string>& lines);
  // Then the process may write over what was added.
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
