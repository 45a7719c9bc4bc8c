#include "core/companion/cxx_abi.hpp"

#include "core/names/demangle.hpp"

namespace symres::companion {
namespace {

// Lists what a class has that can keep it out of registers.
struct ClassTraits {
  bool has_table = false;               // Of virtual functions or bases
  bool is_encapsulated = false;         // It has a base, or a member that is not public
  bool has_value_constructor = false;   // It takes other values than the class itself
  bool has_copy_or_destructor = false;  // Such a member may be `= default`
  bool has_other_special = false;       // It has a default constructor or an assignment, which may be as well
  bool has_unassignable_member = false;
  bool is_incomplete = false;

  [[nodiscard]] bool is_plain() const {
    return !(has_table || is_encapsulated || has_value_constructor || has_copy_or_destructor ||
             has_other_special || has_unassignable_member || is_incomplete);
  }
};

void note_methods(TypeSource& types, TypeId id, const Type& type, ClassTraits& traits) {
  if (type.name.empty() || type.methods.empty()) return;
  const std::string_view class_name = without_template_arguments(split_qualified(type.name).back());
  for (const Method& method : type.methods) {
    traits.has_copy_or_destructor |= method.name.starts_with('~');
    traits.has_other_special |= method.name == "operator=";
    if (without_template_arguments(method.name) != class_name) continue;
    const std::vector<TypeId> parameters = types.outline(method.type).parameters;
    if (parameters.empty()) {
      traits.has_other_special = true;
    } else if (const Type first = types.outline(unqualified(types, parameters.front()));
               parameters.size() == 1 && first.kind != TypeKind::pointer &&
               unqualified(types, first.target) == id) {
      traits.has_copy_or_destructor = true;
    } else {
      traits.has_value_constructor = true;
    }
  }
}

// Examines a class, and the classes that it holds, up to `count` types in all.
ClassTraits traits_of(TypeSource& types, TypeId record, size_t count) {
  ClassTraits traits;
  std::vector<TypeId> parts = {record};
  for (size_t i = 0; i < parts.size() && i < count; ++i) {
    const TypeId id = unqualified(types, parts[i]);
    const Type type = types.read(id);
    if (type.kind == TypeKind::array) parts.push_back(type.target);
    traits.is_incomplete |= type.is_incomplete;
    traits.has_table |= !type.virtual_bases.empty();
    traits.is_encapsulated |= !type.bases.empty();
    for (const BaseClass& base : type.bases) parts.push_back(base.type);
    for (const DataMember& member : type.members) {
      const TypeKind kind = types.outline(member.type).kind;
      traits.has_table |= member.type == kFunctionTablePointer;
      traits.is_encapsulated |= member.access != MemberAccess::is_public;
      traits.has_unassignable_member |= kind == TypeKind::const_qualified || kind == TypeKind::reference ||
                                        kind == TypeKind::rvalue_reference;
      parts.push_back(member.type);
    }
    note_methods(types, id, type, traits);
  }
  return traits;
}

}  // namespace

CxxAbi cxx_abi_of(Module& module) {
  const SymbolTable& table = module.table();
  int64_t balance = module.debug_sources().has(Source::pdb) ? 1 : 0;
  for (size_t i = 0; i < table.claim_count(); ++i) {
    const std::string_view name = table.claim(i).name.text;
    if (name.starts_with('?')) ++balance;
    if (name.starts_with("_Z") || name.starts_with("__Z") || contains(name, "__mingw_")) --balance;
  }
  return balance > 0 ? CxxAbi::msvc : CxxAbi::mingw;
}

// Clang sets the signature's mark for every class that is not trivial and for every method, and for no other,
// wherever the class is returned. The mark therefore decides only together with the class.
ResultPlace place_of_small_result(TypeSource& types, const Type& signature, CxxAbi abi) {
  constexpr size_t kMostParts = 256;
  if (abi == CxxAbi::msvc && signature.this_pointer != kVoid) return ResultPlace::memory;
  const TypeId record = unqualified(types, signature.target);
  const ClassTraits whole = traits_of(types, record, kMostParts);
  if (whole.has_table) return ResultPlace::memory;
  if (abi == CxxAbi::mingw)
    return signature.marks_result_as_class && (whole.has_copy_or_destructor || whole.is_incomplete)
               ? ResultPlace::unknown
               : ResultPlace::registers;
  const ClassTraits own = traits_of(types, record, 1);
  if (own.is_encapsulated || own.has_value_constructor) return ResultPlace::memory;
  const bool is_in_registers = signature.marks_result_as_class ? signature.owner != kVoid && whole.is_plain()
                                                               : !whole.has_unassignable_member;
  return is_in_registers ? ResultPlace::registers : ResultPlace::unknown;
}

}  // namespace symres::companion
