#pragma once

#include <memory>

#include "core/base/file.hpp"
#include "core/model/process.hpp"

namespace symres {

// A running process of this machine, read through /proc without stopping it.
class LiveProcess : public Process {
 public:
  // Fails if the process is gone or its mappings may not be read. Its memory may still be closed to
  // us; then read() gives nothing, and the mapped files have to do.
  static Result<std::unique_ptr<LiveProcess>> open(uint64_t pid);

  explicit LiveProcess(uint64_t pid);

  Result<std::vector<Mapping>> mappings() override;
  std::string read(RuntimeAddress address, uint64_t size) override;
  std::vector<std::string> paths_to(const Mapping& mapping) override;

 private:
  uint64_t pid_;
  std::string folder_;
  FileDescriptor memory_;
};

}  // namespace symres
