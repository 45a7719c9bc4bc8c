#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/BinaryFormat/Dwarf.h>

#include "core/base/byte_writer.hpp"

namespace symres::companion {

namespace dw = llvm::dwarf;

// Writes the DIEs of .debug_info, and creates their abbreviations and strings as it goes.
class DieWriter {
 public:
  // Stands for a DIE that may not have been written yet.
  enum class Label : uint32_t {};

  // Holds the sizes that the sections have before this writer's part is appended.
  struct Sizes {
    uint64_t info = 0;
    uint64_t abbreviations = 0;
    uint64_t strings = 0;
  };

  DieWriter(unsigned address_size, Sizes before) : address_size_(address_size), before_(before) {}

  // Starts a compilation unit, and returns its offset.
  uint64_t begin_unit();
  // Ends the unit, and returns its size.
  uint64_t end_unit();

  // Returns the first of `count` consecutive new labels. Each must be placed before take_info().
  Label new_labels(size_t count = 1);
  // Makes `label` stand for the next DIE.
  DieWriter& place(Label label);

  // Each of the functions below adds an attribute to the next DIE.
  DieWriter& text(dw::Attribute attribute, std::string_view value);
  DieWriter& path(dw::Attribute attribute, std::string_view value);
  DieWriter& number(dw::Attribute attribute, uint64_t value);
  DieWriter& signed_number(dw::Attribute attribute, int64_t value);
  DieWriter& flag(dw::Attribute attribute);
  DieWriter& address(dw::Attribute attribute, uint64_t value);
  DieWriter& section_offset(dw::Attribute attribute, uint64_t value);
  DieWriter& expression(dw::Attribute attribute, std::string_view operations);
  DieWriter& block(dw::Attribute attribute, std::string_view bytes);
  // Adds nothing if there is no label.
  DieWriter& reference(dw::Attribute attribute, std::optional<Label> label);

  // Writes a DIE with the attributes added so far, and returns its offset in its unit.
  uint32_t entry(dw::Tag tag, bool has_children);
  // Ends the innermost DIE that was written as having children. It may have got none.
  void end_children();

  // Returns where a string is in .debug_str, and adds it if it is new.
  uint32_t string_offset(std::string_view value);
  [[nodiscard]] std::string_view string_at(uint32_t offset) const {
    return strings_.bytes().c_str() + (offset - before_.strings);
  }

  // Returns whether the sections have outgrown the 32-bit offsets that refer into them.
  [[nodiscard]] bool is_too_large() const {
    return std::max(before_.info + info_.size(), before_.strings + strings_.size()) > UINT32_MAX;
  }
  std::string take_info();
  std::string take_abbreviations() { return abbreviations_.u8(0).take(); }
  std::string take_strings() { return strings_.take(); }

 private:
  ByteWriter& declare(dw::Attribute attribute, dw::Form form);

  unsigned address_size_;
  Sizes before_;
  ByteWriter info_;
  ByteWriter abbreviations_;
  ByteWriter strings_;
  llvm::StringMap<uint32_t> code_of_abbreviation_;
  llvm::DenseMap<uint32_t, uint32_t> string_of_hash_;
  std::vector<uint32_t> label_offsets_;
  std::vector<uint32_t> references_;  // Where `info_` has a label in place of an offset
  uint64_t unit_start_ = 0;
  std::optional<uint64_t> childless_parent_;  // Where the last DIE starts, if it awaits children

  // The members below describe the next DIE.
  ByteWriter abbreviation_;
  ByteWriter values_;
  size_t first_reference_ = 0;
};

}  // namespace symres::companion
