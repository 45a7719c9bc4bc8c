#pragma once

#include <algorithm>
#include <queue>
#include <span>
#include <vector>

#include "core/base/radix_sort.hpp"
#include "core/model/address.hpp"

namespace symres {

// Keeps disjoint ranges in one sorted array, each with a small value.
template <typename T, typename P = ModuleOffset>
class RangeMap {
 public:
  struct Entry {
    Range<P> range;
    T value;
  };

  RangeMap() = default;

  // Builds the map from ranges that may overlap. Where they do, the one that `beats` the others wins. Between
  // equals, the one that starts first wins, then the one listed first.
  template <typename Beats>
  RangeMap(std::vector<Entry> claims, Beats beats) {
    std::erase_if(claims, [](const Entry& claim) { return claim.range.empty(); });
    radix_sort(claims, [](const Entry& claim) { return claim.range.begin.value; });
    const auto overlap = [](const Entry& a, const Entry& b) { return b.range.begin < a.range.end; };
    if (std::adjacent_find(claims.begin(), claims.end(), overlap) == claims.end()) {
      entries_ = std::move(claims);
    } else {
      settle(claims, beats);
    }
  }

  explicit RangeMap(std::vector<Entry> claims)
      : RangeMap(std::move(claims), [](const T&, const T&) { return false; }) {}

  [[nodiscard]] const Entry* find(P offset) const {
    const std::span<const Entry> rest = from(offset);
    return !rest.empty() && rest.front().range.contains(offset) ? rest.data() : nullptr;
  }

  // Returns the entries that end after `offset`.
  [[nodiscard]] std::span<const Entry> from(P offset) const {
    const auto ended = [offset](const Entry& entry) { return entry.range.end <= offset; };
    return {std::partition_point(entries_.begin(), entries_.end(), ended), entries_.end()};
  }

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

 private:
  template <typename Beats>
  void settle(const std::vector<Entry>& claims, Beats beats) {
    const auto weaker = [&](size_t a, size_t b) {
      return beats(claims[b].value, claims[a].value) || (!beats(claims[a].value, claims[b].value) && b < a);
    };
    std::priority_queue<size_t, std::vector<size_t>, decltype(weaker)> active(weaker);
    entries_.reserve(claims.size());
    size_t next = 0;
    size_t last_holder = claims.size();
    P at;
    while (next < claims.size() || !active.empty()) {
      if (active.empty()) at = claims[next].range.begin;
      while (next < claims.size() && claims[next].range.begin <= at) active.push(next++);
      const size_t holder = active.top();
      P until = claims[holder].range.end;
      if (next < claims.size()) until = std::min(until, claims[next].range.begin);
      if (holder != last_holder) entries_.push_back({{at, until}, claims[holder].value});
      entries_.back().range.end = until;
      last_holder = holder;
      at = until;
      while (!active.empty() && claims[active.top()].range.end <= at) active.pop();
    }
  }

  std::vector<Entry> entries_;
};

}  // namespace symres
