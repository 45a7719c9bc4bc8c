#pragma once

#include <map>

#include "core/dwarf/unit.hpp"

namespace symres::companion {

// Answers the questions about one unit's types on which calling conventions depend.
class DwarfTypes {
 public:
  explicit DwarfTypes(const dwarf::Unit& unit) : unit_(unit) {}

  // Returns the DIE that an attribute refers to, or the null DIE if it is absent or in another unit.
  [[nodiscard]] dwarf::Die follow(const dwarf::Die& die, dwarf::dw::Attribute attribute) const;
  // Returns a DIE's type without its qualifiers and typedefs.
  [[nodiscard]] dwarf::Die type_of(const dwarf::Die& die) const;
  [[nodiscard]] std::string_view text_of(const dwarf::Die& die, dwarf::dw::Attribute attribute) const;
  [[nodiscard]] std::vector<dwarf::Die> children_of(const dwarf::Die& parent) const;

  struct RecordFacts {
    bool has_float = false;
    // It has virtual functions or bases, or copying or destroying it runs code. Such a class is never in
    // registers.
    bool is_nontrivial = false;
  };
  RecordFacts facts_of(const dwarf::Die& record);

  static bool is_record(const dwarf::Die& die);

 private:
  [[nodiscard]] bool is_user_provided_special(const dwarf::Die& method, const dwarf::Die& record) const;

  const dwarf::Unit& unit_;
  std::map<uint64_t, RecordFacts> facts_;
};

}  // namespace symres::companion
