#pragma once

#include <optional>
#include <string>

#include "core/base/bytes.hpp"
#include "core/model/address.hpp"

namespace symres {

// Reads a process's memory, or as much of it as was copied.
class Memory {
 public:
  // Returns `size` bytes, or those before the first that cannot be read.
  virtual std::string read(RuntimeAddress address, uint64_t size) = 0;

  // Returns the little-endian integer of `width` bytes, or nothing if it cannot be read whole.
  std::optional<uint64_t> read_integer(RuntimeAddress address, unsigned width) {
    const std::string bytes = read(address, width);
    return bytes.size() == width ? std::optional(Bytes(bytes).integer(0, width)) : std::nullopt;
  }

 protected:
  ~Memory() = default;
};

}  // namespace symres
