#pragma once

#include "core/model/unit_table.hpp"
#include "core/resolve/debug_sources.hpp"
#include "core/resolve/symbol_table.hpp"

namespace symres {

// A module's look-up tables. Each is taken from the index if there is one, and otherwise built on first use.
// Only this class knows which.
class ModuleTables {
 public:
  // `image` and `sources` must outlive it. `index` is what pack() gave for the same files, or is empty.
  ModuleTables(const Image& image, DebugSources& sources, Packed index);

  const SymbolTable& symbols();
  // The same, or a table of only the surroundings of the one offset that was prepared.
  const SymbolTable& symbols_at_hand() { return symbols_ || !nearby_symbols_ ? symbols() : *nearby_symbols_; }
  // Whether that was asked for more than it has. From then on the whole table is at hand.
  bool leave_surroundings_if_overreached();
  // The table with the debug information's variables too, which cost more to read.
  const SymbolTable& symbols_with_variables();
  // `source` counts through the module's debug information. Null if no unit holds the offset.
  const UnitTable* unit_at(size_t source, ModuleOffset offset);
  std::vector<const UnitTable*> all_units();

  // Builds on all cores what these offsets will need.
  void prepare(std::span<const ModuleOffset> offsets);
  void build_all(const Progress& progress);

  [[nodiscard]] bool is_indexed() const { return directory_.size() != 0; }
  // Whether reading the index has met damage. What was read since then is of no use.
  [[nodiscard]] bool is_spoiled() const { return index_.checks && index_.checks->has_failed(); }
  // Whether so much has been built that the rest costs little, and so much that an index would spare
  // something.
  [[nodiscard]] bool is_worth_saving() const;
  // Of what was built.
  [[nodiscard]] uint64_t memory_size() const { return built_size_; }
  // The index, in pieces that last as long as this object. Everything has to be built.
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
  // Of one source of debug information.
  struct Units {
    DebugInfo* info = nullptr;
    size_t first_block = 0;  // Of the map; those of the units follow
    Packed map;
    PackedArray<UnitRange> ranges;
    PackedArray<UnitFacts> facts;
    std::unordered_map<uint64_t, UnitTable> tables;
    OffsetRange last_range;
    const UnitTable* last_table = nullptr;
  };
  struct Wish {
    Units* units;
    uint64_t number;
  };

  [[nodiscard]] Packed block(size_t number) const;
  Packed keep_built(Blob table);
  [[nodiscard]] Blob build_symbols(bool with_variables, std::optional<OffsetRange> window = {}) const;
  [[nodiscard]] Blob build_unit(Wish wish) const;
  [[nodiscard]] Blob build_map(DebugInfo& info) const;
  void build(const std::vector<Wish>& wishes, const Progress& progress);
  std::vector<Units>& units();
  const UnitTable& table_of(Units& units, uint64_t number);
  static std::optional<UnitRange> range_at(const Units& units, ModuleOffset offset);

  const Image& image_;
  DebugSources& sources_;
  Packed index_;
  PackedArray<Block> directory_;
  std::optional<SymbolTable> symbols_;
  std::optional<SymbolTable> nearby_symbols_;
  std::optional<SymbolTable> symbols_with_variables_;
  std::optional<std::vector<Units>> units_;
  uint64_t built_size_ = 0;
  Blob packed_directory_;
};

}  // namespace symres
