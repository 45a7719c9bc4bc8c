#pragma once

#include <string>

#include "core/base/bytes.hpp"
#include "core/model/range_map.hpp"

namespace symres {

// Parts of a process's memory that were copied somewhere. They may overlap and come in any order.
class MemoryPieces {
 public:
  struct Piece {
    RuntimeAddress address;
    Bytes bytes;
  };

  MemoryPieces() = default;
  explicit MemoryPieces(const std::vector<Piece>& pieces);

  // Stops short at the first byte that no piece has.
  [[nodiscard]] std::string read(RuntimeAddress address, uint64_t size) const;

 private:
  RangeMap<Piece, RuntimeAddress> piece_at_;
};

}  // namespace symres
