#pragma once

#include "core/model/image.hpp"
#include "core/model/range_map.hpp"

namespace symres {

// Holds the claims of all of a module's tables, as ranges that are proven to hold what they name.
struct MergedClaims {
  // Describes one function or object and its names. An inexact entry reaches as far as it could; the symbol
  // table narrows it.
  struct Entry {
    OffsetRange range;
    uint32_t first_symbol = 0;
    uint32_t symbol_count = 0;
    uint64_t is_exact = 1;
  };

  std::vector<RawSymbol*> symbols;  // By address, then rank
  std::vector<Entry> entries;
  RangeMap<uint32_t> entry_at;
  RangeMap<FunctionBounds> bounds;
  OffsetRange complete;  // Where the result is the same as without the claims' window
};

// Ranks the claims and turns them into ranges. It changes `claims`, and the result points into them.
MergedClaims merge_claims(const Image& image, SymbolClaims& claims);

}  // namespace symres
