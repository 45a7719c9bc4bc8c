#pragma once

#include <cstdint>

// These constants bound the work that a file can cause. Each is far above any real file, and docs/limits.md
// lists them.
namespace symres::limits {

inline constexpr uint64_t kLongestName = uint64_t{64} << 10;
inline constexpr uint32_t kDeepestInlining = 1024;
// Limits the rows, ranges or scopes in one compilation unit.
inline constexpr uint64_t kMostItemsInUnit = uint64_t{1} << 24;
// Limits how far, in bytes, a virtual base may lie beyond the size of the class that has it.
inline constexpr uint64_t kFarthestVirtualBase = uint64_t{1} << 20;
// Limits one function's instructions, multiplied by its variables in memory.
inline constexpr uint64_t kMostSlotChecks = uint64_t{1} << 30;
// Limits the pointers, qualifiers, arrays and parameters that one type is made of.
inline constexpr uint32_t kMostTypeParts = 1000;
// Limits the total size of the names in one unit or one symbol table.
inline constexpr uint64_t kMostTextInTable = uint64_t{1} << 30;

}  // namespace symres::limits
