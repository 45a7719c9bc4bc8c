#pragma once

#include <vector>

#include "core/base/file.hpp"

namespace symres::pdb {

// Reads the numbered streams of a PDB's MSF container.
class Container {
 public:
  static Result<Container> open(Blob file);

  [[nodiscard]] uint64_t size_of(uint32_t stream) const;
  // Returns as much of the range as the stream has, or no bytes if there is no such stream. It copies them
  // only if their blocks lie apart.
  [[nodiscard]] Blob read(uint32_t stream, uint64_t offset = 0, uint64_t size = UINT64_MAX) const;

 private:
  struct Stream {
    uint32_t size = 0;
    Bytes blocks;
  };

  [[nodiscard]] Blob read(const Stream& stream, uint64_t offset, uint64_t size) const;

  Blob file_;
  uint64_t block_size_ = 0;
  Blob directory_;
  std::vector<Stream> streams_;
};

bool has_magic(Bytes file);

}  // namespace symres::pdb
