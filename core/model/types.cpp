#include "core/model/types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace symres {
namespace {

// Spells types by C's rule, in which the declarator grows outwards from the name.
class TypeSpeller {
 public:
  explicit TypeSpeller(TypeSource& types) : types_(types) {}

  std::string spell(TypeId id) {  // NOLINT(misc-no-recursion): `steps_` bounds it.
    std::string declarator;
    for (; id != kVoid && steps_ > 0; --steps_) {
      const Type type = types_.outline(id);
      const auto group = [&] {
        if (declarator.starts_with('*') || declarator.starts_with('&'))
          declarator.insert(0, " (").append(")");
        if (declarator.empty()) declarator = " ";
      };
      if (type.kind == TypeKind::array) {
        group();
        declarator += type.count ? fmt::format("[{}]", *type.count) : "[]";
      } else if (type.kind == TypeKind::function) {
        group();
        std::string list;
        for (const TypeId parameter : type.parameters) list += (list.empty() ? "" : ", ") + spell(parameter);
        if (type.is_variadic) list += list.empty() ? "..." : ", ...";
        declarator += "(" + list + ")";
      } else if (const std::string_view sign = sign_of(type.kind); !sign.empty()) {
        declarator.insert(0, sign);
      } else if (type.kind != TypeKind::alias || !type.name.empty()) {
        return (type.name.empty() ? "{unnamed type}" : type.name) + declarator;
      }
      id = type.target;
    }
    return (id == kVoid ? "void" : "...") + declarator;
  }

 private:
  static std::string_view sign_of(TypeKind kind) {
    if (kind == TypeKind::pointer) return "*";
    if (kind == TypeKind::reference) return "&";
    if (kind == TypeKind::rvalue_reference) return "&&";
    if (kind == TypeKind::const_qualified) return " const";
    return kind == TypeKind::volatile_qualified ? " volatile" : "";
  }

  TypeSource& types_;
  int steps_ = 256;
};

// NOLINTNEXTLINE(misc-no-recursion): `steps` bounds it.
uint64_t find_scalar(TypeSource& types, TypeId id, uint64_t offset, int& steps) {
  if (--steps < 0) return 0;
  id = unqualified(types, id);
  const Type outline = types.outline(id);
  if (offset >= outline.size) return 0;
  if (outline.kind == TypeKind::array) {
    const uint64_t stride = types.outline(outline.target).size;
    return stride == 0 ? 0 : find_scalar(types, outline.target, offset % stride, steps);
  }
  if (!is_record(outline.kind)) return outline.size - offset;

  // Where members of a union disagree, the smallest size is true of all.
  uint64_t least = 0;
  const auto take = [&](uint64_t size) { least = size != 0 && (least == 0 || size < least) ? size : least; };
  const Type type = types.read(id);
  for (const BaseClass& base : type.bases) {
    if (base.offset <= offset) take(find_scalar(types, base.type, offset - base.offset, steps));
  }
  for (const DataMember& member : type.members) {
    if (member.offset <= offset && offset - member.offset < member.size)
      take(find_scalar(types, member.type, offset - member.offset, steps));
  }
  return steps < 0 ? 0 : least;
}

}  // namespace

TypeId unqualified(TypeSource& types, TypeId type) {
  for (;;) {
    if (types.definition_number(type)) return type;
    const Type outline = types.outline(type);
    if (outline.kind != TypeKind::const_qualified && outline.kind != TypeKind::volatile_qualified &&
        outline.kind != TypeKind::alias)
      return type;
    type = outline.target;
  }
}

uint64_t own_extent(TypeSource& types, TypeId type) {
  uint64_t extent = 0;
  std::set<std::pair<TypeId, uint64_t>> seen;
  for (std::vector<BaseClass> pending = {{type}}; !pending.empty();) {
    const BaseClass part = pending.back();
    pending.pop_back();
    if (!seen.emplace(part.type, part.offset).second) continue;
    const Type fields = types.read(part.type);
    for (const DataMember& member : fields.members)
      extent = std::max(extent, part.offset + member.offset + member.size);
    for (const BaseClass& base : fields.bases) pending.push_back({base.type, part.offset + base.offset});
  }
  return extent;
}

std::string spelling_of(TypeSource& types, TypeId type) { return TypeSpeller(types).spell(type); }

uint64_t scalar_size_at(TypeSource& types, TypeId type, uint64_t offset) {
  int steps = 256;
  return find_scalar(types, type, offset, steps);
}

}  // namespace symres
