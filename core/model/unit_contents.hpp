#pragma once

#include <string_view>
#include <vector>

#include "core/model/range_map.hpp"
#include "core/model/symbol.hpp"

namespace symres {

inline constexpr uint32_t kNoIndex = UINT32_MAX;

// Gives a file, line and column. A line or column of zero is unknown.
struct SourcePosition {
  uint32_t file = kNoIndex;  // An index into the unit's list of files
  uint32_t line = 0;
  uint32_t column = 0;

  friend auto operator<=>(const SourcePosition&, const SourcePosition&) = default;
};

// Holds a function's names from debug information. Either name may be empty.
struct FunctionName {
  std::string_view qualified;  // ns::Class::method
  std::string_view linkage;
};

// Describes a function, or one place where a function was inlined.
struct Scope {
  FunctionName name;
  uint32_t parent = kNoIndex;  // The scope it was inlined into, which precedes it in the list
  SourcePosition call;         // Where in the parent
  ModuleOffset entry;
  Binding binding = Binding::local;
};

// Holds what a reader found in one compilation unit, in any order.
struct UnitContents {
  std::vector<std::string_view> files;
  std::vector<Scope> scopes;
  std::vector<RangeMap<uint32_t>::Entry> scope_ranges;
  std::vector<RangeMap<SourcePosition>::Entry> lines;  // The lines of the innermost scope
  bool has_variables_in_code = false;
  StringPool strings;
};

// Holds a unit's contents with all overlaps resolved, so that each byte has one scope and one line.
struct FlattenedUnit {
  explicit FlattenedUnit(UnitContents contents);

  // Describes one contiguous part of a function.
  struct Part {
    uint32_t scope;
    OffsetRange range;
  };

  std::vector<std::string_view> files;
  std::vector<Scope> scopes;
  std::vector<uint32_t> function_of;  // By scope: the outermost one around it
  std::vector<Part> parts;
  RangeMap<uint32_t> innermost_scopes;
  RangeMap<SourcePosition> positions;
  bool has_variables_in_code;
  StringPool strings;
};

}  // namespace symres
