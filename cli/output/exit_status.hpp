#pragma once

namespace symres::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kUnusableInput = 1;
inline constexpr int kBadUsage = 2;

}  // namespace symres::cli
