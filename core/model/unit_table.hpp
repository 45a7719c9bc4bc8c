#pragma once

#include <optional>

#include "core/base/packed.hpp"
#include "core/model/unit_contents.hpp"

namespace symres {

// Describes one contiguous part of a function.
struct DebugFunction {
  FunctionName name;
  OffsetRange range;
  ModuleOffset entry;
  Binding binding = Binding::local;
};

// Holds one compilation unit as flat sorted arrays, the same for DWARF and PDB, in memory and in the index.
// Names, files and functions are numbered, so that callers can cache what they derive from each.
class UnitTable {
 public:
  struct Place {
    uint32_t scope = kNoIndex;  // The innermost. Assembly can have lines and no function.
    uint32_t function = kNoIndex;
    std::optional<SourcePosition> position;
  };
  struct Call {
    uint32_t name = kNoIndex;
    uint32_t parent = kNoIndex;  // Always less than the scope's own number
    SourcePosition position;
  };

  // Serialises a unit into the bytes that the constructor takes.
  static Blob pack(const FlattenedUnit& unit);
  explicit UnitTable(Packed packed);

  [[nodiscard]] const Packed& packed() const { return packed_; }
  [[nodiscard]] Place find(ModuleOffset offset) const;
  [[nodiscard]] Call scope(uint32_t number) const;
  [[nodiscard]] FunctionName name(uint32_t number) const;
  [[nodiscard]] std::string_view file(uint32_t number) const { return files_[number].in(characters_); }
  [[nodiscard]] DebugFunction function(uint32_t number) const;
  [[nodiscard]] size_t name_count() const { return names_.size(); }
  [[nodiscard]] size_t file_count() const { return files_.size(); }
  [[nodiscard]] size_t function_count() const { return functions_.size(); }
  [[nodiscard]] bool has_variables_in_code() const { return head_.has_variables_in_code != 0; }

 private:
  class Builder;

  struct Head {
    uint64_t origin = 0;  // What the starts of rows count from
    uint64_t has_variables_in_code = 0;
  };
  struct ScopeRow {
    uint32_t scope = kNoIndex;
    uint32_t function = kNoIndex;
  };
  struct PackedScope {
    uint32_t name = kNoIndex;
    uint32_t parent = kNoIndex;
    uint64_t call = 0;
  };
  struct PackedName {
    PackedText qualified;
    PackedText linkage;
  };
  struct PackedFunction {
    OffsetRange range;
    ModuleOffset entry;
    uint32_t name = kNoIndex;
    uint32_t is_global = 0;
  };

  Packed packed_;
  Head head_;
  // Each row applies from its start to the next row's start.
  PackedArray<uint32_t> line_starts_;
  PackedArray<uint64_t> line_rows_;
  PackedArray<uint32_t> scope_starts_;
  PackedArray<ScopeRow> scope_rows_;
  PackedArray<PackedScope> scopes_;
  PackedArray<PackedFunction> functions_;
  PackedArray<PackedName> names_;
  PackedArray<PackedText> files_;
  PackedArray<char> characters_;
};

}  // namespace symres
