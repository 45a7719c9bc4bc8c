#include "core/dwarf/unit.hpp"

#include "core/base/limits.hpp"

namespace symres::dwarf {

Result<UnitHeader> UnitHeader::read(const Sections& sections, uint64_t offset) {
  Cursor cursor = sections.at(sections.info, offset);
  UnitHeader header{.offset = offset};
  Encoding& encoding = header.encoding;
  encoding.offset_size = cursor.enter_table();
  header.end = cursor.position() + cursor.remaining();
  encoding.version = static_cast<uint16_t>(cursor.integer(2));
  uint8_t type = dw::DW_UT_compile;
  if (encoding.version >= 5) {
    type = cursor.u8();
    encoding.address_size = cursor.u8();
  }
  header.abbreviations = cursor.integer(encoding.offset_size);
  if (encoding.version < 5) encoding.address_size = cursor.u8();
  header.is_type_unit = type == dw::DW_UT_type || type == dw::DW_UT_split_type;
  if (header.is_type_unit) cursor.skip(8U + encoding.offset_size);
  if (type == dw::DW_UT_skeleton || type == dw::DW_UT_split_compile) header.split_id = cursor.integer(8);
  header.first_die = cursor.position();
  if (cursor.has_failed() || encoding.version < 2 || encoding.version > 5 || !dw::isUnitType(type) ||
      (encoding.address_size != 4 && encoding.address_size != 8))
    return fail("the unit at {:#x} has no readable header", offset);
  return header;
}

Result<Unit> Unit::read(const Sections& sections, uint64_t offset, Reach reach, const Unit* skeleton) {
  const auto header = UnitHeader::read(sections, offset);
  if (!header) return failure_of(header);
  Unit unit;
  unit.sections_ = sections;
  unit.header_ = *header;
  const uint64_t root_code = unit.cursor_at(header->first_die).unsigned_leb();
  unit.abbreviations_ = {sections.at(sections.abbreviations, header->abbreviations), header->encoding,
                         reach == Reach::root ? root_code : 0};
  if (!unit.root()) return fail("the unit at {:#x} has no readable first DIE", offset);
  unit.read_bases(skeleton);
  return unit;
}

void Unit::read_bases(const Unit* skeleton) {
  Value low;
  for_each_attribute(root(), [&](uint16_t name, Value value) {
    if (name == dw::DW_AT_low_pc) low = value;
    if (name == dw::DW_AT_addr_base || name == dw::DW_AT_GNU_addr_base) addresses_base_ = value.number;
    if (name == dw::DW_AT_str_offsets_base) string_offsets_base_ = value.number;
    if (name == dw::DW_AT_rnglists_base) ranges_base_ = value.number;
    if (name == dw::DW_AT_GNU_dwo_id) header_.split_id = value.number;
  });
  base_address_ = address_of(low).value_or(0);
  if (skeleton == nullptr) return;
  is_split_ = true;
  base_address_ = skeleton->base_address_;
  addresses_base_ = skeleton->addresses_base_;
  sections_.addresses = skeleton->sections_.addresses;
  sections_.ranges = skeleton->sections_.ranges;
  if (header_.encoding.version < 5) {
    ranges_base_ = skeleton->find(skeleton->root(), dw::DW_AT_GNU_ranges_base).number;
  } else {  // Its tables start right after their headers.
    string_offsets_base_ = uint64_t{2} * header_.encoding.offset_size;
    ranges_base_ = string_offsets_base_ + 4;
  }
}

Die Unit::die_at(uint64_t offset) const {
  if (!holds(offset)) return {};
  Cursor cursor = cursor_at(offset);
  const Abbreviations::Abbreviation* abbreviation = abbreviations_.find(cursor.unsigned_leb());
  return {offset, abbreviation, cursor.position()};
}

Value Unit::find(const Die& die, dw::Attribute name) const {
  Value found;
  for_each_attribute(die, [&](uint16_t other, Value value) {
    if (other == name) found = value;
  });
  return found;
}

std::optional<uint64_t> Unit::item_of(Bytes table, uint64_t base, uint64_t index, unsigned width) const {
  const Bytes items = table.slice(base);
  if (index >= items.size() / width) return std::nullopt;
  return items.integer(index * width, width, sections_.little_endian);
}

std::optional<std::string_view> Unit::string_of(Value value, std::optional<Bytes> section) const {
  std::optional<uint64_t> position = value.number;
  if (value.form == dw::DW_FORM_strp) {
    section = sections_.strings;
  } else if (value.form == dw::DW_FORM_string) {
    section = section.value_or(sections_.info);
  } else if (value.form == dw::DW_FORM_line_strp) {
    section = sections_.line_strings;
  } else if (value.form == dw::DW_FORM_GNU_strp_alt || value.form == dw::DW_FORM_strp_sup) {
    section = sections_.alternate_strings;
  } else if (value.is_string()) {
    section = sections_.strings;
    position =
        item_of(sections_.string_offsets, string_offsets_base_, value.number, header_.encoding.offset_size);
  } else {
    return std::nullopt;
  }
  const std::string_view rest = position ? section->slice(*position, limits::kLongestName + 1).text() : "";
  const size_t end = rest.find('\0');
  return end == std::string_view::npos ? std::nullopt : std::optional(rest.substr(0, end));
}

std::optional<uint64_t> Unit::address_of(Value value) const {
  if (value.form == dw::DW_FORM_addr) return value.number;
  if (!value.is_address()) return std::nullopt;
  return item_of(sections_.addresses, addresses_base_, value.number, header_.encoding.address_size);
}

bool Unit::add_ranges(const CodeAttributes& code, std::vector<Range<LinkAddress>>& ranges) const {
  if (const auto low = code.high ? address_of(code.low) : std::nullopt) {
    const auto high = code.high.is_constant() ? *low + code.high.number : address_of(code.high);
    if (high) ranges.push_back({{*low}, {*high}});
    return high.has_value();
  }
  if (!code.ranges) return !code.high || !code.low.is_address();
  if (header_.encoding.version < 5) return add_range_pairs(ranges_base_ + code.ranges.number, ranges);
  if (code.ranges.form != dw::DW_FORM_rnglistx) return add_range_list(code.ranges.number, ranges);
  const auto position =
      item_of(sections_.range_lists, ranges_base_, code.ranges.number, header_.encoding.offset_size);
  return position && add_range_list(ranges_base_ + *position, ranges);
}

bool Unit::add_range_pairs(uint64_t position, std::vector<Range<LinkAddress>>& ranges) const {
  const unsigned width = header_.encoding.address_size;
  const uint64_t highest = UINT64_MAX >> (64 - (8 * width));
  Cursor list = sections_.at(sections_.ranges, position);
  for (uint64_t base = base_address_;;) {
    const uint64_t low = list.integer(width);
    const uint64_t high = list.integer(width);
    if ((low == 0 && high == 0) || list.has_failed()) return !list.has_failed();
    if (low == highest) base = high;
    // Linkers give the highest addresses to what they discarded.
    if (low < highest - 1 && base < highest - 1) ranges.push_back({{base + low}, {base + high}});
  }
}

bool Unit::add_range_list(uint64_t position, std::vector<Range<LinkAddress>>& ranges) const {
  const unsigned width = header_.encoding.address_size;
  const uint64_t discarded = UINT64_MAX >> (64 - (8 * width));
  Cursor list = sections_.at(sections_.range_lists, position);
  const auto address = [&](bool indexed) {
    const auto value = indexed ? address_of({dw::DW_FORM_addrx, list.unsigned_leb()}) : list.integer(width);
    if (!value) list.fail();
    return value.value_or(0);
  };
  for (uint64_t base = base_address_;;) {
    const uint8_t kind = list.u8();
    const bool indexed = kind <= dw::DW_RLE_startx_length;
    if (kind == dw::DW_RLE_end_of_list || kind > dw::DW_RLE_start_length)
      return kind == dw::DW_RLE_end_of_list && !list.has_failed();
    if (kind == dw::DW_RLE_base_address || kind == dw::DW_RLE_base_addressx) {
      base = address(indexed);
      continue;
    }
    const bool is_relative = kind == dw::DW_RLE_offset_pair;
    const bool has_end = kind == dw::DW_RLE_start_end || kind == dw::DW_RLE_startx_endx;
    const uint64_t low = is_relative ? base + list.unsigned_leb() : address(indexed);
    const uint64_t high = has_end ? address(indexed) : (is_relative ? base : low) + list.unsigned_leb();
    if ((is_relative ? base : low) != discarded && !list.has_failed()) ranges.push_back({{low}, {high}});
  }
}

}  // namespace symres::dwarf
