#pragma once

#include <llvm/BinaryFormat/Dwarf.h>

#include "core/dwarf/cursor.hpp"

namespace symres::dwarf {

namespace dw = llvm::dwarf;

// Holds the parameters that decide the sizes of values in one unit.
struct Encoding {
  uint16_t version = 0;
  uint8_t address_size = 8;
  uint8_t offset_size = 4;
};

// Holds an attribute's raw value, not yet looked up in any section. For an inline string or a block, `number`
// is its position.
struct Value {
  uint16_t form = 0;
  uint64_t number = 0;

  explicit operator bool() const { return form != 0; }
  [[nodiscard]] bool is_string() const;
  [[nodiscard]] bool is_address() const;
  [[nodiscard]] bool is_constant() const;
  // Returns whether the value refers to a DIE of the same unit, counted from the unit's start.
  [[nodiscard]] bool is_local_reference() const;
  // Returns whether the value refers to a DIE or a string of the alternate file that dwz made.
  [[nodiscard]] bool is_in_alternate() const;
};

inline constexpr uint8_t kVariableSize = UINT8_MAX;

// Returns the size of a form's values, or kVariableSize if the size varies or the form does not exist.
uint8_t size_of_form(uint64_t form, const Encoding& encoding);

// Reads a value whose form has a variable size. A form that does not exist fails the cursor.
Value read_variable_value(Cursor& cursor, uint64_t form, const Encoding& encoding);

inline Value read_value(Cursor& cursor, uint16_t form, uint8_t size, const Encoding& encoding) {
  if (size == kVariableSize) return read_variable_value(cursor, form, encoding);
  if (size == 0) return {form, 1};  // A flag that is there
  if (size <= 8) return {form, cursor.integer(size)};
  cursor.skip(size);
  return {form};
}

}  // namespace symres::dwarf
