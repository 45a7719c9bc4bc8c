#pragma once

#include <span>
#include <vector>

#include "core/dwarf/forms.hpp"

namespace symres::dwarf {

// The shapes that one unit's entries can have, prepared so that most entries are skipped in one step.
class Abbreviations {
 public:
  struct Attribute {
    uint16_t name = 0;
    uint16_t form = 0;
    uint8_t size = 0;
    int64_t implicit_value = 0;
  };
  struct Shape {
    uint64_t code = 0;
    uint16_t tag = 0;
    bool has_children = false;
    bool has_code = false;  // Whether it gives addresses
    uint32_t first_attribute = 0;
    uint32_t attribute_count = 0;
    uint32_t fixed_attributes = 0;  // How many at the start have a size that the shape tells
    uint32_t fixed_size = 0;        // Of those
  };

  Abbreviations() = default;
  // Stops at the first damage, or after `last_code` if that is given.
  Abbreviations(Cursor table, const Encoding& encoding, uint64_t last_code = 0);

  [[nodiscard]] const Shape* find(uint64_t code) const {
    return code - 1 < shapes_.size() && shapes_[code - 1].code == code ? &shapes_[code - 1] : search(code);
  }
  [[nodiscard]] std::span<const Attribute> attributes_of(const Shape& shape) const {
    return {attributes_.data() + shape.first_attribute, shape.attribute_count};
  }

 private:
  bool read_attributes(Cursor& table, const Encoding& encoding, Shape& shape);
  [[nodiscard]] const Shape* search(uint64_t code) const;

  std::vector<Shape> shapes_;  // By code
  std::vector<Attribute> attributes_;
};

}  // namespace symres::dwarf
