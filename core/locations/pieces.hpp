#pragma once

#include "core/model/declarations.hpp"

namespace symres::locations {

// Says where a variable, or a piece of it, is proven to be while a range of code runs.
struct ProvenPlace {
  OffsetRange range;
  ValuePlace place;
  uint32_t piece_offset = 0;
  uint32_t piece_size = 0;  // Zero for the whole variable
  uint8_t rank = 0;         // Of two places for the same bytes, the higher is used
  bool is_home = false;
};

// Gives the offset and size of a piece.
using Piece = std::pair<uint32_t, uint32_t>;

// Combines the places of a variable of `size` bytes into one answer for each range of code. `enregistered`
// lists in order the pieces that an optimiser moves by themselves, of which a home slot has only stale
// copies.
storage::Ranges combine(std::vector<ProvenPlace> places, uint32_t size, std::span<const Piece> enregistered);

// Returns in order the ranges in which exactly one of the variables has a place, each with that variable's
// position in the list.
std::vector<std::pair<size_t, LocatedRange>> undisputed(std::span<const storage::Ranges> variables);

}  // namespace symres::locations
