#include "core/companion/type_views.hpp"

namespace symres::companion {
namespace {

struct SmallRecord {
  bool has_float = false;
  bool is_packed = false;
};

SmallRecord examine(TypeSource& types, TypeId record) {
  constexpr size_t kMostParts = 256;
  SmallRecord found;
  std::vector<std::pair<TypeId, uint64_t>> parts = {{record, 0}};
  for (size_t i = 0; i < parts.size() && i < kMostParts; ++i) {
    const auto [id, offset] = parts[i];
    const Type type = types.read(unqualified(types, id));
    if (type.kind == TypeKind::array) {
      parts.emplace_back(type.target, offset);
    } else if (!is_record(type.kind)) {
      found.has_float |= type.encoding == Encoding::floating_point;
      found.is_packed |= type.size != 0 && offset % type.size != 0;
    }
    for (const BaseClass& base : type.bases) parts.emplace_back(base.type, offset + base.offset);
    for (const DataMember& member : type.members) parts.emplace_back(member.type, offset + member.offset);
  }
  return found;
}

}  // namespace

TypeView view_of_result(TypeSource& types, const Type& signature, const Cpu& cpu, DwarfReader reader) {
  const TypeId id = unqualified(types, signature.target);
  const Type type = types.outline(id);
  const bool is_vector_call = signature.call_style == CallStyle::vector_call;
  if (!is_record(type.kind)) {
    const bool is_elsewhere =
        cpu == kX64 ? type.size > 8 : is_vector_call && type.encoding == Encoding::floating_point;
    return is_elsewhere ? TypeView::unreadable : TypeView::plain;
  }
  if (type.is_incomplete || type.name.starts_with("__m128") || type.name.starts_with("__m256") ||
      (is_vector_call && examine(types, id).has_float))
    return TypeView::unreadable;
  if (!fits_registers(type.size)) return TypeView::complete_object;
  if (signature.returns_by_hidden_pointer) return TypeView::returned_in_memory;
  const SmallRecord record = examine(types, id);
  // On x86 only GDB can be told that small structures come in registers.
  if (cpu == kX64 ? record.is_packed : reader == DwarfReader::lldb) return TypeView::unreadable;
  return record.has_float ? TypeView::returned_in_integer_register : TypeView::plain;
}

}  // namespace symres::companion
