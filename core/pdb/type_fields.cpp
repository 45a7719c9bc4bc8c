// This file reads what classes and enumerations hold, and leaves out whatever a debugger could choke on.
#include <set>

#include "core/pdb/codeview.hpp"
#include "core/pdb/field_list.hpp"
#include "core/pdb/simple_types.hpp"
#include "core/pdb/type_ids.hpp"
#include "core/pdb/type_reader.hpp"

// NOLINTBEGIN(misc-no-recursion): fits_in() bounds how deep classes are followed.
namespace symres::pdb {

Type TypeReader::read(TypeId type) {
  Type result = outline(type);
  const auto number = definition_number(type);
  if (!number) {
    if (!result.is_incomplete && (result.kind == TypeKind::enumeration || result.kind == TypeKind::structure))
      add_member_pointer_fields(type, result);
    return result;
  }
  const TagRecord tag = *as_tag(*catalog_.stream().record(catalog_.index_of(*number)));
  Type fields;
  has_met_damage_ |= !read_field_list(catalog_.stream(), tag.fields, fields);
  if (result.kind == TypeKind::enumeration) {
    result.enumerators = std::move(fields.enumerators);
    settle_enumerators(result);
    return result;
  }
  fields.kind = result.kind;
  fields.name = std::move(result.name);
  fields.size = result.size;
  fields.enumerators.clear();
  settle_bases(*number, fields);
  settle_members(*number, fields);
  return fields;
}

// Compilers differ in whether they write a value as signed.
void TypeReader::settle_enumerators(Type& type) {
  const auto bits = static_cast<unsigned>(type.size * 8);
  const bool is_signed = type.encoding == Encoding::signed_integer || type.encoding == Encoding::signed_char;
  std::erase_if(type.enumerators, [](const Enumerator& each) { return each.name.empty(); });
  for (Enumerator& each : type.enumerators)
    each.value = is_signed ? sign_extend(each.value, bits) : each.value & (UINT64_MAX >> (64 - bits));
}

// A class can contain itself only through members as large as it is, so only those are followed.
bool TypeReader::fits_in(TypeId type, uint64_t size) {
  Type inner = outline(type);
  if (inner.kind == TypeKind::unknown || inner.kind == TypeKind::function || inner.size > size ||
      (inner.size == 0 && inner.kind != TypeKind::array && !definition_number(unqualified(*this, type))))
    return false;
  if (inner.size < size && inner.size != 0) return true;
  const bool is_empty_array = inner.kind == TypeKind::array && inner.size == 0;
  for (; inner.kind == TypeKind::array || inner.kind == TypeKind::const_qualified ||
         inner.kind == TypeKind::volatile_qualified || inner.kind == TypeKind::alias;
       inner = outline(type))
    type = inner.target;
  const auto number = definition_number(type);
  if (!number || !is_record(inner.kind)) return true;

  constexpr unsigned kDeepestNesting = 500;
  if (nesting_[*number] == Nesting::unchecked && nesting_depth_ < kDeepestNesting) {
    nesting_[*number] = Nesting::being_checked;
    ++nesting_depth_;
    read(type);
    --nesting_depth_;
    if (nesting_[*number] == Nesting::being_checked) nesting_[*number] = Nesting::ends;
  } else if (nesting_[*number] != Nesting::ends) {
    nesting_[*number] = Nesting::loops;
  }
  return nesting_[*number] == Nesting::ends && (!is_empty_array || inner.size != 0);
}

void TypeReader::settle_bases(uint32_t definition, Type& type) {
  std::set<TypeId> seen;
  const auto is_unusable = [&](TypeId& base, uint64_t offset) {
    base = id_of(type_ids::index_of(base), {.definition = definition});
    const auto number = definition_number(base);
    if (!number) return true;  // Another module defines it.
    const TypeKind kind = definitions()[*number].kind;
    const bool is_sound = type.kind != TypeKind::union_type && offset <= type.size &&
                          (kind == TypeKind::structure || kind == TypeKind::class_type) &&
                          fits_in(base, type.size);
    has_met_damage_ |= !is_sound;
    return !is_sound;
  };
  std::erase_if(type.bases, [&](BaseClass& base) {
    return is_unusable(base.type, base.offset) || !seen.insert(base.type).second;
  });
  std::erase_if(type.virtual_bases, [&](VirtualBase& base) {
    return is_unusable(base.type, base.pointer_offset) || base.table_index > UINT16_MAX ||
           (base.is_direct && !seen.insert(base.type).second);
  });
  if (type.virtual_bases.empty()) return;
  if (catalog_.has_itanium_layout(definition)) {
    for (VirtualBase& base : type.virtual_bases) base.is_itanium = true;
    return;
  }

  // The pointer to the table is a member of this class, unless it shares that of a base.
  const uint64_t offset = type.virtual_bases.front().pointer_offset;
  const auto has_pointer = [&](const BaseClass& base) {
    Type fields;
    const uint32_t index = catalog_.index_of(*definition_number(base.type));
    read_field_list(catalog_.stream(), as_tag(*catalog_.stream().record(index))->fields, fields);
    return !fields.virtual_bases.empty();
  };
  if (std::ranges::none_of(type.bases, has_pointer)) {
    const auto later =
        std::ranges::find_if(type.members, [&](const DataMember& each) { return each.offset > offset; });
    type.members.insert(later, {.name = kBaseTableMember, .type = kBaseTablePointer, .offset = offset});
  }
}

bool TypeReader::settle_member(DataMember& member, uint32_t definition, uint64_t room) {
  if (member.type < kFunctionTablePointer) {
    uint32_t index = type_ids::index_of(member.type);
    if (const auto record = catalog_.stream().record(index); record && record->kind == cv::LF_BITFIELD) {
      const auto field = decode_type<cv::BitFieldRecord>(*record);
      if (!field || field->BitSize == 0) return false;
      index = field->Type.getIndex();
      member.first_bit = field->BitOffset;
      member.bit_count = field->BitSize;
    }
    member.type = id_of(index, {.definition = definition});
  }
  const Type type = outline(unqualified(*this, member.type));
  if (type.is_incomplete) return false;  // Another module defines it.
  member.size = type.size;
  const bool is_integer = type.kind == TypeKind::enumeration ||
                          (type.kind == TypeKind::base && type.encoding != Encoding::floating_point);
  const bool is_sound =
      member.offset <= room && member.size <= room - member.offset && fits_in(member.type, room) &&
      (member.bit_count == 0 ||
       (is_integer && member.size <= 8 && member.first_bit + member.bit_count <= member.size * 8));
  has_met_damage_ |= !is_sound && type.kind != TypeKind::unknown;
  return is_sound;
}

void TypeReader::settle_members(uint32_t definition, Type& type) {
  std::erase_if(type.members,
                [&](DataMember& member) { return !settle_member(member, definition, type.size); });
  std::erase_if(type.static_members, [&](DataMember& member) {
    member.type = id_of(type_ids::index_of(member.type), {.definition = definition});
    const TypeKind kind = outline(member.type).kind;
    return member.name.empty() || kind == TypeKind::unknown || kind == TypeKind::function;
  });
  std::erase_if(type.methods, [&](Method& method) {
    const uint32_t index = type_ids::index_of(method.type);
    method.type = id_of(index, {.definition = definition});
    return method.name.empty() || catalog_.stream().record(index).value_or(Record()).kind != cv::LF_MFUNCTION;
  });
}

void TypeReader::add_member_pointer_fields(TypeId id, Type& type) {
  const auto pointer = decode_type<cv::PointerRecord>(*catalog_.stream().record(type_ids::index_of(id)));
  const TypeCatalog::User user = type_ids::user_of(id);
  const TypeId pointee = id_of(pointer->ReferentType.getIndex(), user);
  if (type.kind == TypeKind::enumeration) {
    type.enumerators.push_back({"nullptr", UINT64_MAX});
    const TypeId owner_id = id_of(pointer->MemberInfo->ContainingType.getIndex(), user);
    const Type owner = definition_number(owner_id) ? read(owner_id) : Type();
    for (const DataMember& member : owner.members) {
      if (member.bit_count == 0 && unqualified(*this, member.type) == unqualified(*this, pointee))
        type.enumerators.push_back({fmt::format("&{}::{}", owner.name, member.name), member.offset});
    }
    return;
  }
  const bool is_method = outline(pointee).kind == TypeKind::function;
  type.members.push_back(is_method ? DataMember{"function", pointee | type_ids::kPointerTo, 0, word_size_}
                                   : DataMember{"offset", kIntType, 0, 4});
  using enum cv::PointerToMemberRepresentation;
  const cv::PointerToMemberRepresentation form = pointer->MemberInfo->Representation;
  const auto add = [&](std::string_view name, bool is_present) {
    const uint64_t offset = type.members.back().offset + type.members.back().size;
    if (is_present && offset + 4 <= type.size) type.members.push_back({name, kIntType, offset, 4});
  };
  add("this_adjustment", is_method);
  add("vbptr_offset", form == GeneralData || form == GeneralFunction);
  add("vbtable_offset", form != MultipleInheritanceFunction);
}

// A class has a table for each of its pointers to one. The right one places every base after the class's own
// members and within the object.
std::vector<uint64_t> TypeReader::virtual_base_offsets(TypeId type) {
  const auto number = definition_number(type);
  const Type whole = read(type);
  if (!number || whole.virtual_bases.empty()) return {};
  std::set<std::vector<uint64_t>> candidates;
  for (const Bytes table :
       base_tables_(as_tag(*catalog_.stream().record(catalog_.index_of(*number)))->unique_name)) {
    std::vector<uint64_t> offsets;
    for (const VirtualBase& base : whole.virtual_bases) {
      const uint64_t offset = base.pointer_offset + sign_extend(table.u32(base.table_index * 4), 32);
      if (table.holds(base.table_index * 4, 4) && offset >= own_extent(*this, type) && offset <= whole.size &&
          own_extent(*this, base.type) <= whole.size - offset)
        offsets.push_back(offset);
    }
    if (offsets.size() == whole.virtual_bases.size()) candidates.insert(std::move(offsets));
  }
  return candidates.size() == 1 ? *candidates.begin() : std::vector<uint64_t>();
}

bool TypeReader::may_be_base(TypeId type) {
  if (!is_base_) {
    is_base_.emplace(definitions().size());
    for (uint32_t number = 0; number < definitions().size(); ++number) {
      Type fields;
      read_field_list(catalog_.stream(), as_tag(*catalog_.stream().record(catalog_.index_of(number)))->fields,
                      fields);
      const auto mark = [&](TypeId base) {
        if (const auto found = catalog_.resolve(type_ids::index_of(base), {.definition = number}))
          (*is_base_)[*found] = true;
      };
      for (const BaseClass& base : fields.bases) mark(base.type);
      for (const VirtualBase& base : fields.virtual_bases) mark(base.type);
    }
  }
  const auto number = definition_number(type);
  return !number || (*is_base_)[*number];
}

}  // namespace symres::pdb
// NOLINTEND(misc-no-recursion)
