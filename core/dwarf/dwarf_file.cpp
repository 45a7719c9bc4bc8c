#include "core/dwarf/dwarf_file.hpp"

namespace symres::dwarf {
namespace {

Result<void> for_each_header(const Sections& sections, const std::function<void(const UnitHeader&)>& visit) {
  for (uint64_t offset = 0; offset < sections.info.size();) {
    const auto header = UnitHeader::read(sections, offset);
    // A PE's sections are padded with zeros.
    if (!header && sections.info.text().find_first_not_of('\0', offset) == std::string_view::npos) break;
    if (!header) return failure_of(header);
    visit(*header);
    offset = header->end;
  }
  return {};
}

// Narrows `sections` to one unit of a .dwp. The package's index is a hash table from ids to rows, then each
// row's offset and size in each section.
bool narrow_to_packaged_unit(Bytes index, uint64_t id, Sections& sections) {
  const auto word = [&](uint64_t at) { return index.integer(at, 4, sections.little_endian); };
  const bool is_standard = index.integer(0, 2, sections.little_endian) == 5;
  const uint64_t columns = word(4);
  const uint64_t rows = word(8);
  const uint64_t slots = word(12);
  constexpr uint64_t kHeaderSize = 16;
  constexpr uint64_t kMostColumns = 16;
  if (columns > kMostColumns || !index.holds(kHeaderSize, slots * 12)) return false;
  uint64_t row = 0;
  for (uint64_t tried = 0, slot = id; tried < slots && row == 0; ++tried, slot += (id >> 32) | 1) {
    const uint64_t here = slot & (slots - 1);
    const uint64_t number = word(kHeaderSize + (slots * 8) + (here * 4));
    if (number == 0) return false;
    if (index.integer(kHeaderSize + (here * 8), 8, sections.little_endian) == id) row = number;
  }
  const uint64_t table = kHeaderSize + (slots * 12);
  for (uint64_t column = 0; column < columns && row != 0; ++column) {
    const auto cell = [&](uint64_t line) { return word(table + (((line * columns) + column) * 4)); };
    const auto narrow = [&](Bytes& section) { section = section.slice(cell(row), cell(rows + row)); };
    if (cell(0) == 1) narrow(sections.info);
    if (cell(0) == 3) narrow(sections.abbreviations);
    if (cell(0) == 6) narrow(sections.string_offsets);
    if (cell(0) == 8 && is_standard) narrow(sections.range_lists);
  }
  return row != 0;
}

}  // namespace

const Nesting& SharedUnit::nesting() {
  std::call_once(walked_, [&] {
    // Damage is ignored here: the code that reads this unit's own functions reports it.
    static_cast<void>(unit_.for_each_die([&](const Die& die, size_t depth) { nesting_.note(die, depth); }));
  });
  return nesting_;
}

DwarfFile::DwarfFile(const Image& image, const Image* alternate)
    : sections_{.info = image.section(".debug_info"),
                .abbreviations = image.section(".debug_abbrev"),
                .lines = image.section(".debug_line"),
                .strings = image.section(".debug_str"),
                .line_strings = image.section(".debug_line_str"),
                .string_offsets = image.section(".debug_str_offsets"),
                .addresses = image.section(".debug_addr"),
                .ranges = image.section(".debug_ranges"),
                .range_lists = image.section(".debug_rnglists"),
                .alternate_strings = alternate == nullptr ? Bytes() : alternate->section(".debug_str"),
                .little_endian = image.architecture().little_endian} {}

Result<void> DwarfFile::for_each_unit(const std::function<void(const UnitHeader&)>& visit) const {
  return for_each_header(sections_, visit);
}

SharedUnit* DwarfFile::unit_holding(uint64_t offset) {
  const std::scoped_lock guard(lock_);
  if (!units_) {
    units_.emplace();
    static_cast<void>(for_each_unit([&](const UnitHeader& header) { units_->try_emplace(header.offset); }));
  }
  auto found = units_->upper_bound(offset);
  if (found == units_->begin()) return nullptr;
  if (!(--found)->second) {
    auto unit = Unit::read(sections_, found->first, Unit::Reach::all_dies);
    if (!unit) {
      units_->erase(found);
      return nullptr;
    }
    found->second.emplace(std::move(*unit));
  }
  return found->second->unit().holds(offset) ? &*found->second : nullptr;
}

std::optional<Unit> find_split_unit(const Image& file, const Unit& skeleton) {
  const uint64_t id = skeleton.header().split_id.value_or(0);
  const Bytes index = file.section(".debug_cu_index");
  std::optional<Unit> found;
  // With type units a .dwo has several sections of this name.
  for (const Bytes info : file.sections_named(".debug_info.dwo")) {
    Sections sections{.info = info,
                      .abbreviations = file.section(".debug_abbrev.dwo"),
                      .strings = file.section(".debug_str.dwo"),
                      .string_offsets = file.section(".debug_str_offsets.dwo"),
                      .range_lists = file.section(".debug_rnglists.dwo"),
                      .little_endian = file.architecture().little_endian};
    if (!index.empty() && !narrow_to_packaged_unit(index, id, sections)) continue;
    static_cast<void>(for_each_header(sections, [&](const UnitHeader& header) {
      if (found || header.is_type_unit || header.split_id.value_or(id) != id) return;
      auto unit = Unit::read(sections, header.offset, Unit::Reach::all_dies, &skeleton);
      if (unit && unit->header().split_id == id) found = std::move(*unit);
    }));
  }
  return found;
}

}  // namespace symres::dwarf
