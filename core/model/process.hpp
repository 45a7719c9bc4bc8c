#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/result.hpp"
#include "core/model/address.hpp"

namespace symres {

struct Mapping {
  RuntimeRange range;
  FileOffset file_offset;
  std::string path;  // Empty if anonymous; "[vdso]" and the like for the kernel's own
  uint64_t inode = 0;
  bool readable = true;
  bool writable = false;
  std::optional<bool> executable;  // Not every source records it
  bool shared = false;
  bool deleted = false;

  [[nodiscard]] bool is_file() const { return path.starts_with('/'); }
  friend bool operator==(const Mapping&, const Mapping&) = default;
};

// What symres needs of a process, live or dead. This is not a debugger abstraction.
class Process {
 public:
  Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  virtual ~Process() = default;

  // In address order, as they are now.
  virtual Result<std::vector<Mapping>> mappings() = 0;
  // Stops short at the first byte that cannot be read.
  virtual std::string read(RuntimeAddress address, uint64_t size) = 0;
  // Paths on this machine that may hold the mapped file, the surest first.
  virtual std::vector<std::string> paths_to(const Mapping& mapping) = 0;
};

}  // namespace symres
