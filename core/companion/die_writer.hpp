#pragma once

#include <llvm/BinaryFormat/Dwarf.h>

#include <map>
#include <unordered_map>

#include "core/base/byte_writer.hpp"

namespace symres::companion {

// Writes the DIEs of .debug_info, and creates their abbreviations and strings as it goes.
class DieWriter {
 public:
  using Attribute = llvm::dwarf::Attribute;

  // Holds the sizes that the sections have before this writer's part is appended.
  struct Sizes {
    uint64_t info = 0;
    uint64_t abbreviations = 0;
    uint64_t strings = 0;
  };

  DieWriter(unsigned address_size, Sizes before) : address_size_(address_size), before_(before) {}

  // Starts a compilation unit, and returns its offset.
  uint64_t begin_unit();
  void end_unit();

  // Each of the six functions below adds an attribute to the next DIE.
  DieWriter& text(Attribute attribute, std::string_view value);
  DieWriter& number(Attribute attribute, uint64_t value);
  DieWriter& flag(Attribute attribute);
  DieWriter& address(Attribute attribute, uint64_t value);
  DieWriter& section_offset(Attribute attribute, uint64_t value);
  DieWriter& reference(Attribute attribute, uint64_t entry);
  // Writes a DIE with the attributes added so far, and returns the value by which reference() refers to it.
  uint64_t entry(llvm::dwarf::Tag tag, bool has_children);
  void end_children() { info_.u8(0); }

  std::string take_info() { return info_.take(); }
  std::string take_abbreviations() { return abbreviations_.u8(0).take(); }
  std::string take_strings() { return strings_.take(); }

 private:
  ByteWriter& declare(Attribute attribute, llvm::dwarf::Form form);

  unsigned address_size_;
  Sizes before_;
  ByteWriter info_;
  ByteWriter abbreviations_;
  ByteWriter strings_;
  std::map<std::string, uint64_t> code_of_abbreviation_;
  std::unordered_map<std::string, uint64_t> offset_of_string_;
  uint64_t unit_start_ = 0;
  ByteWriter abbreviation_;
  ByteWriter values_;
};

}  // namespace symres::companion
