#include "core/dwarf/abbreviations.hpp"

#include <algorithm>

namespace symres::dwarf {
namespace {

// Real entries have two dozen attributes, and real units a few hundred shapes.
constexpr uint32_t kMostAttributes = 256;
constexpr size_t kMostShapes = size_t{1} << 16;

}  // namespace

Abbreviations::Abbreviations(Cursor table, const Encoding& encoding, uint64_t last_code) {
  while (shapes_.size() < kMostShapes) {
    Shape shape{.code = table.unsigned_leb()};
    if (shape.code == 0) break;
    const uint64_t tag = table.unsigned_leb();
    shape.tag = static_cast<uint16_t>(tag);
    shape.has_children = table.u8() != 0;
    if (tag == 0 || tag > UINT16_MAX || !read_attributes(table, encoding, shape)) break;
    shapes_.push_back(shape);
    if (shape.code == last_code) break;
  }
  if (!std::ranges::is_sorted(shapes_, {}, &Shape::code)) std::ranges::stable_sort(shapes_, {}, &Shape::code);
}

bool Abbreviations::read_attributes(Cursor& table, const Encoding& encoding, Shape& shape) {
  shape.first_attribute = static_cast<uint32_t>(attributes_.size());
  for (; shape.attribute_count < kMostAttributes; ++shape.attribute_count) {
    const uint64_t name = table.unsigned_leb();
    const uint64_t form = table.unsigned_leb();
    if (name == 0 || form == 0 || name > UINT16_MAX || form > UINT16_MAX)
      return name == 0 && form == 0 && !table.has_failed();
    const uint8_t size = size_of_form(form, encoding);
    attributes_.push_back({static_cast<uint16_t>(name), static_cast<uint16_t>(form), size,
                           form == dw::DW_FORM_implicit_const ? table.signed_leb() : 0});
    shape.has_code |= name == dw::DW_AT_low_pc || name == dw::DW_AT_ranges;
    if (size == kVariableSize || shape.fixed_attributes != shape.attribute_count) continue;
    ++shape.fixed_attributes;
    shape.fixed_size += size;
  }
  return false;
}

const Abbreviations::Shape* Abbreviations::search(uint64_t code) const {
  const auto found = std::ranges::lower_bound(shapes_, code, {}, &Shape::code);
  return found != shapes_.end() && found->code == code ? &*found : nullptr;
}

}  // namespace symres::dwarf
