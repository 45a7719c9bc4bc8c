#include "core/model/layout.hpp"

#include <algorithm>

namespace symres {
namespace {

const Region* region_at(const std::vector<Region>& regions, ModuleOffset offset) {
  // Regions are nearly always in order. An object file can have one per function, too many to try each.
  constexpr size_t kMostTried = 128;
  size_t first = 0;
  for (size_t rest = regions.size(); rest > 1; rest -= rest / 2)
    first += regions[first + (rest / 2)].range.begin <= offset ? rest / 2 : 0;
  const size_t tries = std::min(regions.size(), kMostTried);
  for (size_t i = 0; i < tries; ++i, first = (first == 0 ? regions.size() : first) - 1) {
    if (regions[first].range.contains(offset)) return &regions[first];
  }
  return nullptr;
}

}  // namespace

std::optional<ModuleOffset> Layout::offset_of(FileOffset position) const {
  for (const Region& segment : segments) {
    // The test uses the size in the file, since a segment's zero-filled tail would claim the next segment's
    // bytes.
    if (Range<FileOffset>::of_size(segment.file_offset, segment.file_size).contains(position)) {
      return segment.range.begin + (position - segment.file_offset);
    }
  }
  return std::nullopt;
}

const Region* Layout::segment_at(ModuleOffset offset) const { return region_at(segments, offset); }
const Region* Layout::section_at(ModuleOffset offset) const { return region_at(sections, offset); }

const Region* Layout::section_named(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &Region::name);
  return found == sections.end() ? nullptr : &*found;
}

bool Layout::is_code(ModuleOffset offset) const {
  const Region* section = section_at(offset);
  return section != nullptr && section->executable;
}

}  // namespace symres
