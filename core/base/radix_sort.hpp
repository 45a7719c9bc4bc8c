#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace symres {

// Sorts stably by an integer key. On tables of addresses it is several times as fast as a comparison sort.
template <typename T, typename Key>
void radix_sort(std::vector<T>& items, Key key) {
  constexpr size_t kFewItems = 256;
  constexpr unsigned kDigitBits = 11;
  if (std::ranges::is_sorted(items, {}, key)) return;
  if (items.size() < kFewItems) {
    std::ranges::stable_sort(items, {}, key);
    return;
  }
  uint64_t varying = 0;
  for (const T& item : items) varying |= key(item) ^ key(items.front());
  std::vector<T> sorted(items);
  for (unsigned shift = 0; shift < 64 && varying >> shift != 0; shift += kDigitBits) {
    const auto digit = [&](const T& item) { return (key(item) >> shift) % (1U << kDigitBits); };
    std::array<size_t, size_t{1} << kDigitBits> next = {};
    for (const T& item : items) ++next[digit(item)];
    size_t total = 0;
    for (size_t& count : next) total += std::exchange(count, total);
    for (const T& item : items) sorted[next[digit(item)]++] = item;
    items.swap(sorted);
  }
}

}  // namespace symres
