#pragma once

#include <span>
#include <unordered_map>

#include "core/model/image.hpp"
#include "core/model/range_map.hpp"

namespace symres {

// The claims of all of a module's tables, merged into ranges that are proven to hold what they name.
class SymbolTable {
 public:
  // One contiguous part of a function or an object.
  struct Entry {
    std::span<const RawSymbol> claims;  // In rank order; empty if only the bounds are known
    OffsetRange range;
    ModuleOffset entry;
    bool exact = true;  // False if the thing may be longer than `range`
  };

  // `image` must outlive the table.
  SymbolTable(const Image& image, SymbolClaims claims);
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;
  ~SymbolTable() = default;

  [[nodiscard]] std::optional<Entry> find(ModuleOffset offset) const;
  // All that find() can give, in address order.
  [[nodiscard]] std::vector<Entry> entries() const;
  // The closest name before `offset` in its section, which proves nothing about it.
  [[nodiscard]] const RawSymbol* nearest_before(ModuleOffset offset) const;
  // `within` is what find() gave for `offset`.
  [[nodiscard]] bool is_thumb(ModuleOffset offset, const std::optional<Entry>& within) const;
  // By address, then rank.
  [[nodiscard]] std::span<const RawSymbol> claims() const { return claims_.symbols; }
  [[nodiscard]] size_t bounds_count() const { return bounds_.entries().size(); }

 private:
  void merge_bounds();
  void place_claims();
  void name_stubs();
  void drop_false_claims();
  void add_entries(std::span<RawSymbol> group, ModuleOffset next_start);
  [[nodiscard]] Entry unsized_entry(std::span<const RawSymbol> group, ModuleOffset next_start) const;
  [[nodiscard]] std::span<const RawSymbol> claims_at(ModuleOffset start) const;
  [[nodiscard]] Entry proven_part_of(uint32_t index) const;

  const Image& image_;
  SymbolClaims claims_;
  RangeMap<FunctionBounds> bounds_;
  std::vector<Entry> entries_;  // An inexact one reaches as far as it could; find() narrows it
  RangeMap<uint32_t> entry_at_;
  mutable std::unordered_map<uint32_t, uint64_t> proven_lengths_;
};

}  // namespace symres
