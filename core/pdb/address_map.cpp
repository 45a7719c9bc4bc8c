#include "core/pdb/address_map.hpp"

namespace symres::pdb {

using llvm::pdb::DbgHeaderType;

AddressMap::AddressMap(const PdbFile& pdb, const Layout& image) {
  const Blob omap = pdb.read_debug_stream(DbgHeaderType::OmapFromSrc);
  for (uint64_t at = 0; at + 8 <= omap.bytes().size(); at += 8)
    moves_.push_back({omap.bytes().u32(at), omap.bytes().u32(at + 4)});
  std::ranges::stable_sort(moves_, {}, &Move::from);
  if (!moves_.empty()) sections_ = pdb.read_sections(DbgHeaderType::SectionHdrOrig);
  if (sections_.empty()) sections_ = pdb.read_sections(DbgHeaderType::SectionHdr);
  if (sections_.empty()) sections_ = image.sections;
}

std::optional<ModuleOffset> AddressMap::offset_of(Original original) const {
  if (moves_.empty()) return ModuleOffset{original};
  const Ranges ranges = ranges_of(original, 1);
  return ranges.empty() ? std::nullopt : std::optional(ranges.front().begin);
}

std::optional<ModuleOffset> AddressMap::offset_of(SectionOffset place) const {
  const auto original = original_of(place);
  return original ? offset_of(*original) : std::nullopt;
}

AddressMap::Ranges AddressMap::ranges_of(Original begin, uint64_t size) const {
  if (moves_.empty()) return {OffsetRange::of_size({begin}, size)};
  Ranges ranges;
  auto move = std::ranges::upper_bound(moves_, begin, {}, &Move::from);
  if (move != moves_.begin()) --move;
  for (; move != moves_.end() && move->from < begin + size; ++move) {
    const Original from = std::max(begin, move->from);
    const Original until = move + 1 == moves_.end() ? begin + size : std::min(begin + size, (move + 1)->from);
    if (move->to == 0 || until <= from) continue;
    const auto range = OffsetRange::of_size({move->to + (from - move->from)}, until - from);
    if (!ranges.empty() && ranges.back().end == range.begin) {
      ranges.back().end = range.end;
    } else {
      ranges.push_back(range);
    }
  }
  return ranges;
}

AddressMap::Ranges AddressMap::ranges_of(SectionOffset place, uint64_t size) const {
  const auto original = original_of(place);
  return original ? ranges_of(*original, size) : Ranges();
}

}  // namespace symres::pdb
