#pragma once

#include <span>
#include <vector>

#include "core/dwarf/forms.hpp"

namespace symres::dwarf {

// Holds one unit's abbreviation table, prepared so that most DIEs are skipped in one step.
class Abbreviations {
 public:
  struct Attribute {
    uint16_t name = 0;
    uint16_t form = 0;
    uint8_t size = 0;
    int64_t implicit_value = 0;
  };
  struct Abbreviation {
    uint64_t code = 0;
    uint16_t tag = 0;
    bool has_children = false;
    bool has_code = false;  // Whether it gives addresses
    uint32_t first_attribute = 0;
    uint32_t attribute_count = 0;
    uint32_t fixed_attributes = 0;  // How many leading attributes have a fixed size
    uint32_t fixed_size = 0;        // The total size of the fixed attributes
  };

  Abbreviations() = default;
  // Reads the table. It stops at the first damage, or after `last_code` if that is given.
  Abbreviations(Cursor table, const Encoding& encoding, uint64_t last_code = 0);

  [[nodiscard]] const Abbreviation* find(uint64_t code) const {
    return code - 1 < by_code_.size() && by_code_[code - 1].code == code ? &by_code_[code - 1] : search(code);
  }
  // Returns the abbreviations in the order of their codes.
  [[nodiscard]] std::span<const Abbreviation> all() const { return by_code_; }
  [[nodiscard]] std::span<const Attribute> attributes_of(const Abbreviation& abbreviation) const {
    return {attributes_.data() + abbreviation.first_attribute, abbreviation.attribute_count};
  }

 private:
  bool read_attributes(Cursor& table, const Encoding& encoding, Abbreviation& abbreviation);
  [[nodiscard]] const Abbreviation* search(uint64_t code) const;

  std::vector<Abbreviation> by_code_;  // Sorted
  std::vector<Attribute> attributes_;
};

}  // namespace symres::dwarf
