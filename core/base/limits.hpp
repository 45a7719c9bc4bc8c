#pragma once

#include <cstdint>

// Bounds on what a file may make us do, each far above any real file. docs/limits.md lists them.
namespace symres::limits {

inline constexpr uint64_t kLongestName = uint64_t{64} << 10;
inline constexpr uint32_t kDeepestInlining = 1024;
// Rows, ranges or scopes in one compilation unit.
inline constexpr uint64_t kMostItemsInUnit = uint64_t{1} << 24;
// Of the names in one unit or one symbol table.
inline constexpr uint64_t kMostTextInTable = uint64_t{1} << 30;

}  // namespace symres::limits
