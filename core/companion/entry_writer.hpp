#pragma once

#include <llvm/BinaryFormat/Dwarf.h>

#include <map>
#include <unordered_map>

#include "core/base/byte_writer.hpp"

namespace symres::companion {

// Writes the entries of .debug_info, and makes up their abbreviations and strings as it goes.
class EntryWriter {
 public:
  using Attribute = llvm::dwarf::Attribute;

  // The sizes that the sections have before this writer's part is appended.
  struct Sizes {
    uint64_t info = 0;
    uint64_t abbreviations = 0;
    uint64_t strings = 0;
  };

  EntryWriter(unsigned address_size, Sizes before) : address_size_(address_size), before_(before) {}

  // Returns the unit's offset.
  uint64_t begin_unit();
  void end_unit();

  // The attributes of the next entry.
  EntryWriter& text(Attribute attribute, std::string_view value);
  EntryWriter& number(Attribute attribute, uint64_t value);
  EntryWriter& flag(Attribute attribute);
  EntryWriter& address(Attribute attribute, uint64_t value);
  EntryWriter& section_offset(Attribute attribute, uint64_t value);
  EntryWriter& reference(Attribute attribute, uint64_t entry);
  // Writes that entry, and returns what reference() takes for it.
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
  std::map<std::string, uint64_t> code_of_shape_;
  std::unordered_map<std::string, uint64_t> offset_of_string_;
  uint64_t unit_start_ = 0;
  ByteWriter shape_;
  ByteWriter values_;
};

}  // namespace symres::companion
