#pragma once

#include <algorithm>
#include <optional>
#include <span>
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

// Lists a process's mappings.
class MappingSource {
 public:
  // Returns the mappings as they are now, in address order.
  virtual Result<std::vector<Mapping>> mappings() = 0;

 protected:
  ~MappingSource() = default;
};

// Returns the mapping that holds the address, or null. `mappings` must be in address order.
inline const Mapping* mapping_at(std::span<const Mapping> mappings, RuntimeAddress address) {
  const auto found =
      std::ranges::partition_point(mappings, [&](const Mapping& m) { return m.range.end <= address; });
  return found != mappings.end() && found->range.contains(address) ? &*found : nullptr;
}

}  // namespace symres
