#pragma once

#include "core/model/unit_table.hpp"
#include "core/resolve/debug_sources.hpp"
#include "core/resolve/symbol_table.hpp"

namespace symres {

// Holds a module's look-up tables. Each is taken from the index if there is one, and otherwise built on first
// use. Only this class knows which.
class ModuleTables {
 public:
  // Sets up the tables. `image` and `sources` must outlive them. `index` is what pack() gave for the same
  // files, or is empty.
  ModuleTables(const Image& image, DebugSources& sources, Packed index);

  const SymbolTable& symbols();
  // Returns the whole symbol table, or the table of just a window if prepare() built one around a single
  // offset.
  const SymbolTable& symbols_or_window() {
    return symbols_ || !window_symbols_ ? symbols() : *window_symbols_;
  }
  // Returns whether an answer from the window's table depended on something outside the window. If so,
  // symbols_or_window() returns the whole table from then on.
  bool rebuild_if_window_missed();
  // Returns the symbol table that also has the debug information's variables, which cost more to read.
  const SymbolTable& symbols_with_variables();
  // Returns the unit that holds `offset`, or null if none does. `source` is an index into
  // DebugSources::debug_info().
  const UnitTable* unit_at(size_t source, ModuleOffset offset);
  std::vector<const UnitTable*> all_units();

  // Builds on all cores what these offsets will need.
  void prepare(std::span<const ModuleOffset> offsets);
  void build_all(const Progress& progress);

  [[nodiscard]] bool is_indexed() const { return directory_.size() != 0; }
  // Returns whether the index lacks a PDB's variables, as one does that a look-up has saved in passing.
  [[nodiscard]] bool is_partly_indexed() const;
  // Returns whether reading the index has met damage. What was read since then is of no use.
  [[nodiscard]] bool index_is_corrupt() const { return index_.checks && index_.checks->has_failed(); }
  // Returns whether an index is worth saving: so much has been built that the rest costs little, and that an
  // index would spare real work.
  [[nodiscard]] bool is_worth_saving() const;
  // Returns the size in bytes of the tables that were built.
  [[nodiscard]] uint64_t memory_size() const { return built_size_; }
  // Returns the index, in pieces that last as long as this object. All tables must have been built.
  std::vector<std::string_view> pack();

 private:
  struct Block {
    uint64_t offset = 0;
    uint64_t size = 0;
  };
  struct UnitRange {
    OffsetRange range;
    uint64_t unit = 0;
  };
  struct UnitFacts {
    DebugInfo::UnitId id = 0;
    uint64_t code_size = 0;
  };
  // Holds the units of one source of debug information.
  struct Units {
    DebugInfo* info = nullptr;
    size_t first_block = 0;  // The map's block; the units' blocks follow
    Packed map;
    PackedArray<UnitRange> ranges;
    PackedArray<UnitFacts> facts;
    std::unordered_map<uint64_t, UnitTable> tables;
    std::unordered_map<uint64_t, UnitTable> parts;  // These are right only at `offsets_of_parts_`
    OffsetRange last_range;
    const UnitTable* last_table = nullptr;
  };
  struct UnitRef {
    Units* units;
    uint64_t number;
  };

  [[nodiscard]] Packed block(size_t number) const;
  Packed keep_built(Blob table);
  [[nodiscard]] Blob build_symbols(bool with_variables, std::optional<OffsetRange> window = {}) const;
  [[nodiscard]] Blob build_unit(UnitRef unit, bool only_part = false) const;
  [[nodiscard]] Blob build_map(DebugInfo& info) const;
  void build(const std::vector<UnitRef>& missing, const Progress& progress, bool only_parts = false);
  std::vector<Units>& units();
  const UnitTable& table_of(Units& units, uint64_t number);
  static std::optional<UnitRange> range_at(const Units& units, ModuleOffset offset);

  const Image& image_;
  DebugSources& sources_;
  Packed index_;
  PackedArray<Block> directory_;
  std::optional<SymbolTable> symbols_;
  std::optional<SymbolTable> window_symbols_;
  std::optional<SymbolTable> symbols_with_variables_;
  std::optional<std::vector<Units>> units_;
  std::vector<ModuleOffset> offsets_of_parts_;  // In order
  uint64_t built_size_ = 0;
  Blob packed_directory_;
};

}  // namespace symres
