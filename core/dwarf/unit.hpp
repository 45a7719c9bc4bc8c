#pragma once

#include <optional>

#include "core/base/result.hpp"
#include "core/dwarf/abbreviations.hpp"
#include "core/model/address.hpp"

namespace symres::dwarf {

// Holds the sections that a unit's attribute values point into.
struct Sections {
  Bytes info;
  Bytes abbreviations;
  Bytes lines;
  Bytes strings;
  Bytes line_strings;
  Bytes string_offsets;
  Bytes addresses;
  Bytes ranges;
  Bytes range_lists;
  Bytes alternate_strings;
  bool little_endian = true;

  [[nodiscard]] Cursor at(Bytes section, uint64_t position) const {
    return {section, position, little_endian};
  }
};

struct UnitHeader {
  uint64_t offset = 0;
  uint64_t end = 0;
  uint64_t first_die = 0;
  uint64_t abbreviations = 0;
  Encoding encoding;
  bool is_type_unit = false;
  std::optional<uint64_t> split_id;

  static Result<UnitHeader> read(const Sections& sections, uint64_t offset);
};

// Refers to a debugging information entry (DIE). The null DIE that ends a list of children has no
// abbreviation.
struct Die {
  uint64_t offset = 0;
  const Abbreviations::Abbreviation* abbreviation = nullptr;
  uint64_t attributes = 0;

  explicit operator bool() const { return abbreviation != nullptr; }
  [[nodiscard]] dw::Tag tag() const { return static_cast<dw::Tag>(abbreviation->tag); }
};

// Collects the attributes that say where a DIE's code is.
struct CodeAttributes {
  Value low;
  Value high;
  Value ranges;

  void note(uint16_t name, Value value) {
    if (name == dw::DW_AT_low_pc) low = value;
    if (name == dw::DW_AT_high_pc) high = value;
    if (name == dw::DW_AT_ranges) ranges = value;
  }
};

// Reads one unit of .debug_info. The object never changes, so threads can share it.
class Unit {
 public:
  enum class Reach : uint8_t { root, all_dies };

  // Reads the unit that starts at `offset`. A split unit takes its addresses from its `skeleton`.
  static Result<Unit> read(const Sections& sections, uint64_t offset, Reach reach,
                           const Unit* skeleton = nullptr);

  [[nodiscard]] const UnitHeader& header() const { return header_; }
  [[nodiscard]] const Sections& sections() const { return sections_; }
  [[nodiscard]] bool is_split() const { return is_split_; }
  [[nodiscard]] bool holds(uint64_t offset) const {
    return offset >= header_.first_die && offset < header_.end;
  }
  [[nodiscard]] Die root() const { return die_at(header_.first_die); }
  [[nodiscard]] Die die_at(uint64_t offset) const;
  [[nodiscard]] Value find(const Die& die, dw::Attribute name) const;

  [[nodiscard]] const Abbreviations& abbreviations() const { return abbreviations_; }

  // Calls `visit(name, value, begin, end)` for each attribute of a DIE, with the offsets of its bytes.
  template <typename Visit>
  void for_each_stored_attribute(const Die& die, Visit visit) const {
    Cursor cursor = cursor_at(die.attributes);
    for (const Abbreviations::Attribute& attribute : abbreviations_.attributes_of(*die.abbreviation)) {
      const uint64_t begin = cursor.position();
      Value value = read_value(cursor, attribute.form, attribute.size, header_.encoding);
      if (attribute.form == dw::DW_FORM_implicit_const) value.number = attribute.implicit_value;
      if (cursor.has_failed()) return;
      visit(attribute.name, value, begin, cursor.position());
    }
  }

  // Calls `visit(name, value)` for each attribute of a DIE.
  template <typename Visit>
  void for_each_attribute(const Die& die, Visit visit) const {
    for_each_stored_attribute(die,
                              [&](uint16_t name, Value value, uint64_t, uint64_t) { visit(name, value); });
  }

  // Calls `visit(die, depth)` in the order of the file, until the root ends. Fails at a DIE that cannot
  // be read.
  template <typename Visit>
  [[nodiscard]] Result<void> for_each_die(Visit visit) const {
    return for_each_die(header_.first_die, visit);
  }
  // Does the same for the DIE at `top` and those inside it.
  template <typename Visit>
  [[nodiscard]] Result<void> for_each_die(uint64_t top, Visit visit) const {
    Cursor cursor = cursor_at(top);
    size_t depth = 0;
    do {  // NOLINT(cppcoreguidelines-avoid-do-while)
      Die die{cursor.position()};
      const uint64_t code = cursor.unsigned_leb();
      if (code != 0) {
        die.abbreviation = abbreviations_.find(code);
        die.attributes = cursor.position();
        die ? skip_attributes(*die.abbreviation, cursor) : cursor.fail();
      }
      if (cursor.has_failed()) return fail("the DIE at {:#x} cannot be read", die.offset);
      visit(die, depth);
      depth = die ? depth + (die.abbreviation->has_children ? 1 : 0) : depth - 1;
    } while (depth != 0 && !cursor.at_end());
    return {};
  }

  // Returns the string that a value holds or points to, or nothing if it leads nowhere. An inline string is
  // read from `section`, by default that of the DIEs.
  [[nodiscard]] std::optional<std::string_view> string_of(Value value,
                                                          std::optional<Bytes> section = {}) const;
  [[nodiscard]] std::optional<uint64_t> address_of(Value value) const;
  // Adds the address ranges of a DIE's code. Returns false if its range list is damaged.
  bool add_ranges(const CodeAttributes& code, std::vector<Range<LinkAddress>>& ranges) const;

 private:
  [[nodiscard]] Cursor cursor_at(uint64_t offset) const {
    return sections_.at(sections_.info.slice(0, header_.end), offset);
  }

  void skip_attributes(const Abbreviations::Abbreviation& abbreviation, Cursor& cursor) const {
    cursor.skip(abbreviation.fixed_size);
    for (const auto& attribute :
         abbreviations_.attributes_of(abbreviation).subspan(abbreviation.fixed_attributes)) {
      if (attribute.size != kVariableSize) {
        cursor.skip(attribute.size);
      } else {
        read_variable_value(cursor, attribute.form, header_.encoding);
      }
    }
  }

  void read_bases(const Unit* skeleton);
  [[nodiscard]] std::optional<uint64_t> item_of(Bytes table, uint64_t base, uint64_t index,
                                                unsigned width) const;
  bool add_range_pairs(uint64_t position, std::vector<Range<LinkAddress>>& ranges) const;
  bool add_range_list(uint64_t position, std::vector<Range<LinkAddress>>& ranges) const;

  Sections sections_;
  UnitHeader header_;
  Abbreviations abbreviations_;
  bool is_split_ = false;
  uint64_t base_address_ = 0;
  uint64_t addresses_base_ = 0;
  uint64_t string_offsets_base_ = 0;
  uint64_t ranges_base_ = 0;
};

}  // namespace symres::dwarf
