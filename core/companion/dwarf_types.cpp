#include "core/companion/dwarf_types.hpp"

#include "core/names/demangle.hpp"

namespace symres::companion {

namespace dw = dwarf::dw;
using dwarf::Die;

bool DwarfTypes::is_record(const Die& die) {
  return die && (die.tag() == dw::DW_TAG_structure_type || die.tag() == dw::DW_TAG_class_type ||
                 die.tag() == dw::DW_TAG_union_type);
}

Die DwarfTypes::follow(const Die& die, dw::Attribute attribute) const {
  const dwarf::Value value = die ? unit_.find(die, attribute) : dwarf::Value();
  return value.is_local_reference() ? unit_.die_at(unit_.header().offset + value.number) : Die();
}

// The scan has ruled out cycles.
Die DwarfTypes::type_of(const Die& die) const {
  Die type = follow(die, dw::DW_AT_type);
  while (type && (type.tag() == dw::DW_TAG_typedef || type.tag() == dw::DW_TAG_const_type ||
                  type.tag() == dw::DW_TAG_volatile_type))
    type = follow(type, dw::DW_AT_type);
  return type;
}

std::string_view DwarfTypes::text_of(const Die& die, dw::Attribute attribute) const {
  return die ? unit_.string_of(unit_.find(die, attribute)).value_or("") : "";
}

std::vector<Die> DwarfTypes::children_of(const Die& parent) const {
  std::vector<Die> children;
  static_cast<void>(unit_.for_each_die(parent.offset, [&](const Die& die, size_t depth) {
    if (die && depth == 1) children.push_back(die);
  }));
  return children;
}

// Whether a method is a destructor, or a constructor that copies or moves, with a body of the user's.
bool DwarfTypes::is_user_provided_special(const Die& method, const Die& record) const {
  if (unit_.find(method, dw::DW_AT_artificial) || unit_.find(method, dw::DW_AT_deleted) ||
      unit_.find(method, dw::DW_AT_defaulted).number == dw::DW_DEFAULTED_in_class)
    return false;
  const std::string_view name = text_of(method, dw::DW_AT_name);
  const std::string_view class_name = text_of(record, dw::DW_AT_name);
  if (name.starts_with('~')) return true;
  if (name != without_template_arguments(class_name)) return false;
  std::vector<Die> parameters = children_of(method);
  std::erase_if(parameters, [&](const Die& die) {
    return die.tag() != dw::DW_TAG_formal_parameter || unit_.find(die, dw::DW_AT_artificial);
  });
  const Die first = parameters.size() == 1 ? type_of(parameters.front()) : Die();
  return first &&
         (first.tag() == dw::DW_TAG_reference_type || first.tag() == dw::DW_TAG_rvalue_reference_type) &&
         type_of(first).offset == record.offset;
}

DwarfTypes::RecordFacts DwarfTypes::facts_of(const Die& record) {
  // Only small records are asked about, and these have few parts.
  constexpr size_t kMostParts = 256;
  const auto [known, added] = facts_.try_emplace(record.offset);
  RecordFacts& facts = known->second;
  if (!added) return facts;
  // Clang says how a class is passed.
  const uint64_t passing = unit_.find(record, dw::DW_AT_calling_convention).number;
  const bool is_by_value = passing == dw::DW_CC_pass_by_value;
  facts.is_nontrivial = passing == dw::DW_CC_pass_by_reference;
  std::vector<Die> parts = {record};
  for (size_t i = 0; i < parts.size() && i < kMostParts && !facts.is_nontrivial; ++i) {
    const Die part = parts[i];
    if (part && part.tag() == dw::DW_TAG_array_type) parts.push_back(type_of(part));
    facts.has_float |= part && unit_.find(part, dw::DW_AT_encoding).number == dw::DW_ATE_float;
    if (!is_record(part)) continue;
    // GCC leaves out the definitions only of classes with a virtual table.
    facts.is_nontrivial |= !is_by_value && unit_.find(part, dw::DW_AT_declaration);
    for (const Die& child : children_of(part)) {
      const bool is_data = child.tag() == dw::DW_TAG_member && !unit_.find(child, dw::DW_AT_declaration);
      if (is_data || child.tag() == dw::DW_TAG_inheritance) parts.push_back(type_of(child));
      facts.is_nontrivial |=
          !is_by_value && (unit_.find(child, dw::DW_AT_virtuality).number != 0 ||
                           (child.tag() == dw::DW_TAG_subprogram && is_user_provided_special(child, part)));
    }
  }
  return facts;
}

}  // namespace symres::companion
