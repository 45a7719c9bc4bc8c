#pragma once

#include <string_view>
#include <vector>

#include "core/model/range_map.hpp"
#include "core/model/symbol.hpp"

namespace symres {

inline constexpr uint32_t kNoIndex = UINT32_MAX;

// A line or column of zero is unknown.
struct SourcePosition {
  uint32_t file = kNoIndex;  // In the unit's list of files
  uint32_t line = 0;
  uint32_t column = 0;

  friend auto operator<=>(const SourcePosition&, const SourcePosition&) = default;
};

// A function as debug information names it. Either name may be empty.
struct FunctionName {
  std::string_view qualified;  // ns::Class::method
  std::string_view linkage;
};

// A function, or one place where a function was inlined.
struct Scope {
  FunctionName name;
  uint32_t parent = kNoIndex;  // The scope it was inlined into, which precedes it in the list
  SourcePosition call;         // Where in the parent
  ModuleOffset entry;
  Binding binding = Binding::local;
};

struct SourceFrame {
  FunctionName name;
  std::string_view file;
  uint32_t line = 0;
  uint32_t column = 0;
};

// One contiguous part of a function.
struct DebugFunction {
  FunctionName name;
  OffsetRange range;
  ModuleOffset entry;
  Binding binding = Binding::local;
};

struct DebugAnswer {
  std::optional<DebugFunction> function;  // Assembly can have lines and no function
  std::vector<SourceFrame> frames;        // Innermost first; all but the last are inlined
};

// What a reader found in one compilation unit, in any order.
struct UnitContents {
  std::vector<std::string_view> files;
  std::vector<Scope> scopes;
  std::vector<RangeMap<uint32_t>::Entry> scope_ranges;
  std::vector<RangeMap<SourcePosition>::Entry> lines;  // Those of the innermost scope
  StringPool strings;
};

// One compilation unit as flat sorted arrays, the same for DWARF and PDB.
class UnitTable {
 public:
  explicit UnitTable(UnitContents contents);

  [[nodiscard]] DebugAnswer look_up(ModuleOffset offset) const;
  void list_functions(std::vector<DebugFunction>& functions) const;

  [[nodiscard]] const std::vector<std::string_view>& files() const { return files_; }
  [[nodiscard]] const std::vector<Scope>& scopes() const { return scopes_; }
  [[nodiscard]] const RangeMap<uint32_t>& innermost_scopes() const { return innermost_scope_at_; }
  [[nodiscard]] const RangeMap<SourcePosition>& positions() const { return position_at_; }

 private:
  struct Part {
    uint32_t scope;
    OffsetRange range;
  };

  [[nodiscard]] DebugFunction function_for(const Part& part) const;
  [[nodiscard]] SourceFrame frame_for(FunctionName name, SourcePosition position) const;

  std::vector<std::string_view> files_;
  std::vector<Scope> scopes_;
  std::vector<Part> parts_;
  RangeMap<uint32_t> part_at_;
  RangeMap<uint32_t> innermost_scope_at_;
  RangeMap<SourcePosition> position_at_;
  StringPool strings_;
};

}  // namespace symres
