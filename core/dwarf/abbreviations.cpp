#include "core/dwarf/abbreviations.hpp"

#include <algorithm>

namespace symres::dwarf {
namespace {

// Real DIEs have two dozen attributes, and real units a few hundred abbreviations.
constexpr uint32_t kMostAttributes = 256;
constexpr size_t kMostAbbreviations = size_t{1} << 16;

}  // namespace

Abbreviations::Abbreviations(Cursor table, const Encoding& encoding, uint64_t last_code) {
  while (by_code_.size() < kMostAbbreviations) {
    Abbreviation abbreviation{.code = table.unsigned_leb()};
    if (abbreviation.code == 0) break;
    const uint64_t tag = table.unsigned_leb();
    abbreviation.tag = static_cast<uint16_t>(tag);
    abbreviation.has_children = table.u8() != 0;
    if (tag == 0 || tag > UINT16_MAX || !read_attributes(table, encoding, abbreviation)) break;
    by_code_.push_back(abbreviation);
    if (abbreviation.code == last_code) break;
  }
  if (!std::ranges::is_sorted(by_code_, {}, &Abbreviation::code))
    std::ranges::stable_sort(by_code_, {}, &Abbreviation::code);
}

bool Abbreviations::read_attributes(Cursor& table, const Encoding& encoding, Abbreviation& abbreviation) {
  abbreviation.first_attribute = static_cast<uint32_t>(attributes_.size());
  for (; abbreviation.attribute_count < kMostAttributes; ++abbreviation.attribute_count) {
    const uint64_t name = table.unsigned_leb();
    const uint64_t form = table.unsigned_leb();
    if (name == 0 || form == 0 || name > UINT16_MAX || form > UINT16_MAX)
      return name == 0 && form == 0 && !table.has_failed();
    const uint8_t size = size_of_form(form, encoding);
    attributes_.push_back({static_cast<uint16_t>(name), static_cast<uint16_t>(form), size,
                           form == dw::DW_FORM_implicit_const ? table.signed_leb() : 0});
    abbreviation.has_code |= name == dw::DW_AT_low_pc || name == dw::DW_AT_ranges;
    if (size == kVariableSize || abbreviation.fixed_attributes != abbreviation.attribute_count) continue;
    ++abbreviation.fixed_attributes;
    abbreviation.fixed_size += size;
  }
  return false;
}

const Abbreviations::Abbreviation* Abbreviations::search(uint64_t code) const {
  const auto found = std::ranges::lower_bound(by_code_, code, {}, &Abbreviation::code);
  return found != by_code_.end() && found->code == code ? &*found : nullptr;
}

}  // namespace symres::dwarf
