#pragma once

#include <llvm/BinaryFormat/Dwarf.h>

#include "core/dwarf/cursor.hpp"

namespace symres::dwarf {

namespace dw = llvm::dwarf;

// What decides the sizes of values in one unit.
struct Encoding {
  uint16_t version = 0;
  uint8_t address_size = 8;
  uint8_t offset_size = 4;
};

// An attribute's value, not yet looked up anywhere. For a string in place or a block, `number` is its
// position.
struct Value {
  uint16_t form = 0;
  uint64_t number = 0;

  explicit operator bool() const { return form != 0; }
  [[nodiscard]] bool is_string() const;
  [[nodiscard]] bool is_address() const;
  [[nodiscard]] bool is_constant() const;
  // To an entry of the same unit, counted from the unit's start.
  [[nodiscard]] bool is_local_reference() const;
  // To an entry or a string of the file that dwz made.
  [[nodiscard]] bool is_in_alternate() const;
};

inline constexpr uint8_t kVariableSize = UINT8_MAX;

// kVariableSize also for a form that does not exist.
uint8_t size_of_form(uint64_t form, const Encoding& encoding);

// For a form of variable size. One that does not exist fails the cursor.
Value read_variable_value(Cursor& cursor, uint64_t form, const Encoding& encoding);

inline Value read_value(Cursor& cursor, uint16_t form, uint8_t size, const Encoding& encoding) {
  if (size == kVariableSize) return read_variable_value(cursor, form, encoding);
  if (size == 0) return {form, 1};  // A flag that is there
  if (size <= 8) return {form, cursor.integer(size)};
  cursor.skip(size);
  return {form};
}

}  // namespace symres::dwarf
