#pragma once

#include <unordered_map>

#include "core/base/packed.hpp"
#include "core/resolve/merge_claims.hpp"

namespace symres {

// Holds a module's merged claims as flat sorted arrays, in memory and in the index.
class SymbolTable {
 public:
  // Describes one contiguous part of a function or an object.
  struct Entry {
    uint64_t number = 0;  // The same each time that it is found
    OffsetRange range;
    ModuleOffset entry;
    bool exact = true;  // False if the thing may be longer than `range`
    SymbolKind kind = SymbolKind::function;
    size_t first_claim = 0;
    size_t claim_count = 0;  // Zero if only the bounds are known
  };

  // Merges the claims, and serialises them into the bytes that the constructor takes.
  static Blob pack(const Image& image, SymbolClaims claims);
  // Opens a table that pack() made. `image` must outlive the table.
  SymbolTable(const Image& image, Packed packed);

  [[nodiscard]] const Packed& packed() const { return packed_; }
  [[nodiscard]] std::optional<Entry> find(ModuleOffset offset) const;
  // Returns every entry that find() can give, in address order.
  [[nodiscard]] std::vector<Entry> entries() const;
  // Returns an entry's claims in rank order.
  [[nodiscard]] std::vector<RawSymbol> claims_of(const Entry& entry) const;
  // Returns the closest name before `offset` in its section. The name proves nothing about the offset.
  [[nodiscard]] std::optional<RawSymbol> nearest_before(ModuleOffset offset) const;
  [[nodiscard]] bool is_thumb(ModuleOffset offset) const;

  // Returns a claim by its number. Claims are numbered by address, then by rank.
  [[nodiscard]] RawSymbol claim(size_t number) const;
  [[nodiscard]] size_t claim_count() const { return claims_.size(); }
  [[nodiscard]] size_t bounds_count() const { return bounds_.size(); }
  // Returns whether the debug information has variables in code that this table lacks.
  [[nodiscard]] bool has_variables_in_code() const { return head_.has_variables_in_code != 0; }
  // Returns whether a table made for a window has given an answer that depended on what lies outside the
  // window. Such an answer is of no use.
  [[nodiscard]] bool missed_window() const { return missed_window_; }

 private:
  struct Head {
    OffsetRange complete;
    uint64_t has_variables_in_code = 0;
  };
  struct PackedClaim {
    ModuleOffset start;
    uint64_t size = 0;
    PackedText name;
    uint32_t ending = 0;
    uint32_t traits = 0;
  };
  // Holds the suffix and version that follow a name. There are few different ones.
  struct Ending {
    PackedText suffix;
    PackedText version;
  };
  struct Numbered {
    OffsetRange range;
    uint64_t number = 0;
  };
  struct Bounds {
    OffsetRange range;  // What it holds of `whole`
    OffsetRange whole;
    ModuleOffset entry;
  };
  struct ModeChange {
    ModuleOffset start;
    uint64_t thumb = 0;
  };

  void rely_on(ModuleOffset offset) const { missed_window_ |= !head_.complete.contains(offset); }
  [[nodiscard]] size_t claims_before(ModuleOffset offset) const;
  [[nodiscard]] Entry proven_part_of(uint64_t number) const;
  [[nodiscard]] std::optional<Entry> find_named(ModuleOffset offset) const;

  const Image& image_;
  Packed packed_;
  Head head_;
  PackedArray<PackedClaim> claims_;
  PackedArray<Ending> endings_;
  PackedArray<MergedClaims::Entry> entries_;
  PackedArray<Numbered> entry_at_;
  PackedArray<Bounds> bounds_;
  PackedArray<ModeChange> instruction_sets_;
  PackedArray<char> characters_;
  mutable std::unordered_map<uint64_t, uint64_t> proven_lengths_;
  mutable bool missed_window_ = false;
};

}  // namespace symres
