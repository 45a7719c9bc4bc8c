#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "core/base/result.hpp"
#include "core/model/registers.hpp"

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

// `mappings` are in address order. Null if none holds the address.
const Mapping* mapping_at(std::span<const Mapping> mappings, RuntimeAddress address);

struct Thread {
  std::optional<uint64_t> id;  // Linux's; a minidump has only the other
  std::optional<uint64_t> windows_id;
  std::string name;
  Result<Registers> registers = fail("its registers were not recorded");
  // Where gs or fs points, whichever Windows code would use. Not every source records it.
  std::optional<RuntimeAddress> thread_block;
  // What ended the process, in the thread that it hit.
  std::optional<uint32_t> signal;
  std::optional<uint32_t> exception;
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
  // The crashed or selected thread first. Unless `all`, the others may be left out.
  virtual Result<std::vector<Thread>> threads(bool all) = 0;

  // What leads to its own file system, if that is not ours, as in a container; else empty.
  virtual std::string root() { return {}; }
  // Of its environment; empty if unset or unknown.
  virtual std::string variable(std::string_view /*name*/) { return {}; }

  // Returns when it started, if that is known.
  virtual std::optional<std::time_t> start_time() { return std::nullopt; }

  // The path of the map in which it names its generated code; empty if it has none.
  virtual std::string perf_map() { return {}; }

  // Little-endian.
  std::optional<uint64_t> read_integer(RuntimeAddress address, unsigned width);
};

}  // namespace symres
