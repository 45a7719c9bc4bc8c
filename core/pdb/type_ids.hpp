#pragma once

#include "core/pdb/type_catalog.hpp"

// A TypeId of a PDB has a type index or a definition's number in its low half. Above that come the user who
// decides its forward references, if that matters, and then the flags below.
namespace symres::pdb::type_ids {

inline constexpr TypeId kUserIsDefinition = TypeId{1} << 59;
inline constexpr TypeId kDefinition = TypeId{1} << 60;
// These make one record stand for a further type, for which the PDB has no record.
inline constexpr TypeId kLessConst = TypeId{1} << 61;
inline constexpr TypeId kPointerTo = TypeId{1} << 62;

constexpr uint32_t index_of(TypeId id) { return static_cast<uint32_t>(id); }

constexpr TypeId with_user(uint32_t index, const TypeCatalog::User& user) {
  if (user.module) return ((TypeId{*user.module} + 1) << 32) | index;
  const bool fits = user.definition && *user.definition < (kUserIsDefinition >> 32);
  return fits ? kUserIsDefinition | (TypeId{*user.definition} << 32) | index : index;
}

constexpr TypeCatalog::User user_of(TypeId id) {
  const auto number = static_cast<uint32_t>((id & (kUserIsDefinition - 1)) >> 32);
  if ((id & kUserIsDefinition) != 0) return {.definition = number};
  return {.module = number == 0 ? std::nullopt : std::optional(number - 1)};
}

}  // namespace symres::pdb::type_ids
