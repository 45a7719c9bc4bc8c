#include "core/locations/pieces.hpp"

#include <algorithm>

namespace symres::locations {
namespace {

std::vector<ValuePiece> pieces_from(const std::vector<const ProvenPlace*>& active, uint32_t size,
                                    std::span<const Piece> enregistered) {
  const ProvenPlace* whole = nullptr;
  std::vector<ProvenPlace> parts;
  for (const ProvenPlace* each : active) {
    if (each->piece_size != 0) {
      parts.push_back(*each);
    } else if (whole == nullptr || each->rank > whole->rank) {
      whole = each;
    }
  }
  if (whole != nullptr && whole->place.kind != ValuePlace::Kind::in_memory) return {{size, whole->place}};
  if (whole != nullptr && whole->is_home) {
    for (const auto& [offset, length] : enregistered)
      parts.push_back({.piece_offset = offset, .piece_size = length});
  }
  std::ranges::stable_sort(parts, [](const ProvenPlace& a, const ProvenPlace& b) {
    return std::pair(a.piece_offset, b.rank) < std::pair(b.piece_offset, a.rank);
  });

  std::vector<ValuePiece> pieces;
  uint32_t done = 0;
  const auto add = [&](uint32_t end, ValuePlace place) {
    if (end <= done) return;
    if (place == ValuePlace() && !pieces.empty() && pieces.back().place == place) {
      pieces.back().size += end - done;
    } else {
      pieces.push_back({end - done, place});
    }
    done = end;
  };
  const auto add_from_whole = [&](uint32_t end) {
    ValuePlace place = whole != nullptr ? whole->place : ValuePlace();
    const int64_t offset = int64_t{place.offset} + done;
    place.offset = static_cast<int32_t>(offset);
    add(end, whole == nullptr || (place.holds_address && done != 0) || offset != place.offset ? ValuePlace()
                                                                                              : place);
  };
  for (const ProvenPlace& part : parts) {
    add_from_whole(part.piece_offset);
    add(part.piece_offset + part.piece_size, part.piece_offset == done ? part.place : ValuePlace());
  }
  add_from_whole(size);
  if (pieces.size() == 1 && pieces.front().place == ValuePlace()) pieces.clear();
  return pieces;
}

}  // namespace

storage::Ranges combine(std::vector<ProvenPlace> places, uint32_t size, std::span<const Piece> enregistered) {
  std::erase_if(places, [](const ProvenPlace& place) { return place.range.empty(); });
  std::ranges::stable_sort(places, {}, [](const ProvenPlace& place) { return place.range.begin; });
  storage::Ranges ranges;
  std::vector<const ProvenPlace*> active;
  ModuleOffset at;
  for (auto next = places.begin(); next != places.end() || !active.empty();) {
    if (active.empty()) at = next->range.begin;
    for (; next != places.end() && next->range.begin <= at; ++next) active.push_back(&*next);
    ModuleOffset until = next != places.end() ? next->range.begin : active.front()->range.end;
    for (const ProvenPlace* each : active) until = std::min(until, each->range.end);
    std::vector<ValuePiece> pieces = pieces_from(active, size, enregistered);
    if (!ranges.empty() && ranges.back().range.end == at && ranges.back().pieces == pieces) {
      ranges.back().range.end = until;
    } else if (!pieces.empty()) {
      ranges.push_back({{at, until}, std::move(pieces)});
    }
    at = until;
    std::erase_if(active, [&](const ProvenPlace* each) { return each->range.end <= at; });
  }
  return ranges;
}

std::vector<std::pair<size_t, LocatedRange>> undisputed(std::span<const storage::Ranges> variables) {
  std::vector<std::pair<size_t, LocatedRange>> all;
  for (size_t number = 0; number < variables.size(); ++number) {
    for (const LocatedRange& each : variables[number]) all.emplace_back(number, each);
  }
  std::ranges::stable_sort(all, {}, [](const auto& each) { return each.second.range.begin; });
  std::vector<std::pair<size_t, LocatedRange>> result;
  // `rest` is what remains of the range that reaches furthest.
  std::pair<size_t, LocatedRange> rest;
  const auto add_rest_until = [&](ModuleOffset end) {
    const OffsetRange range{rest.second.range.begin, std::min(end, rest.second.range.end)};
    if (!range.empty()) result.push_back({rest.first, {range, rest.second.pieces}});
  };
  for (auto& next : all) {
    add_rest_until(next.second.range.begin);
    if (next.second.range.end > rest.second.range.end) std::swap(next, rest);
    rest.second.range.begin = std::max(rest.second.range.begin, next.second.range.end);
  }
  add_rest_until(rest.second.range.end);
  return result;
}

}  // namespace symres::locations
