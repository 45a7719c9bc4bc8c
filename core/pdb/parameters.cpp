#include "core/pdb/parameters.hpp"

#include <bit>
#include <map>

#include "core/locations/pieces.hpp"
#include "core/names/demangle.hpp"

namespace symres::pdb {
namespace {

// Returns whether `declared` refers to the class `expected`.
bool is_hidden_reference(TypeSource& types, TypeId declared, TypeId expected) {
  const Type reference = types.outline(unqualified(types, declared));
  return (reference.kind == TypeKind::reference || reference.kind == TypeKind::pointer) &&
         unqualified(types, reference.target) == unqualified(types, expected) &&
         is_record(types.outline(unqualified(types, expected)).kind);
}

// The PDB does not say whether a constructor is trivial, only that it is declared.
bool may_have_copy_constructor(TypeSource& types, TypeId outer) {
  constexpr size_t kMostParts = 64;
  std::vector<TypeId> parts = {outer};
  for (size_t i = 0; i < parts.size() && i < kMostParts; ++i) {
    const TypeId id = unqualified(types, parts[i]);
    const Type type = types.read(id);
    if (type.kind == TypeKind::array) parts.push_back(type.target);
    const std::string outline = comparable_outline(type.name);
    for (const Method& method : type.methods) {
      if (method.is_virtual) return true;
      if (comparable_outline(method.name) != split_qualified(outline).back()) continue;
      const std::vector<TypeId> parameters = types.outline(method.type).parameters;
      if (parameters.size() == 1 && unqualified(types, types.outline(parameters.front()).target) == id)
        return true;
    }
    for (const BaseClass& base : type.bases) parts.push_back(base.type);
    for (const DataMember& member : type.members) parts.push_back(member.type);
  }
  return parts.size() > kMostParts;
}

void take_through_reference(TypeSource& types, Variable& variable, TypeId type) {
  variable.type = type;
  auto& ranges = std::get<storage::Ranges>(variable.storage);
  std::erase_if(ranges, [](const LocatedRange& each) { return each.pieces.size() != 1; });
  for (LocatedRange& each : ranges) {
    each.pieces.front().size = static_cast<uint32_t>(types.outline(type).size);
    each.pieces.front().place.holds_address = true;
  }
}

}  // namespace

bool may_be_parameter(TypeSource& types, TypeId declared, TypeId expected) {
  if (unqualified(types, declared) == unqualified(types, expected) ||
      is_hidden_reference(types, declared, expected))
    return true;
  // One pointer type can have several records.
  const Type one = types.outline(unqualified(types, declared));
  const Type other = types.outline(unqualified(types, expected));
  return one.kind == other.kind && one.size == other.size && one.name == other.name &&
         spelling_of(types, one.target) == spelling_of(types, other.target);
}

Passing passing_of(TypeSource& types, TypeId type) {
  const Type outline = types.outline(unqualified(types, type));
  if (!is_record(outline.kind)) return Passing::by_value;
  if (outline.size > 8 || !std::has_single_bit(outline.size)) return Passing::by_pointer;
  return may_have_copy_constructor(types, type) ? Passing::unknown : Passing::by_value;
}

void match_signature(TypeSource& types, LocalScope& scope) {
  const Type signature = types.outline(scope.signature);
  std::vector<Variable> named;
  std::vector<Variable> others;
  std::vector<Variable> parameters;
  for (Variable& variable : scope.variables) {
    // The pointer to the result is in no signature.
    if (variable.name.starts_with("__$")) variable.is_parameter = false;
    const bool is_this = variable.name == "this" && variable.is_parameter;
    (is_this ? parameters : variable.is_parameter ? named : others).push_back(std::move(variable));
  }
  if (parameters.empty() && signature.this_pointer != kVoid)
    parameters.push_back({.name = "this", .type = signature.this_pointer, .is_parameter = true});

  auto next = named.begin();
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const TypeId expected = signature.parameters[i];
    const bool may_skip = std::cmp_less(named.end() - next, signature.parameters.size() - i);
    if (next == named.end() || (may_skip && !may_be_parameter(types, next->type, expected))) {
      parameters.push_back({.type = expected, .is_parameter = true});
      continue;
    }
    if (is_hidden_reference(types, next->type, expected)) take_through_reference(types, *next, expected);
    parameters.push_back(std::move(*next++));
  }
  for (; next != named.end(); ++next) {
    next->is_parameter = signature.kind != TypeKind::function;
    parameters.push_back(std::move(*next));
  }
  std::ranges::move(others, std::back_inserter(parameters));
  scope.variables = std::move(parameters);
}

void settle_namesakes(LocalScope& scope) {
  std::map<std::pair<uint32_t, std::string_view>, std::vector<Variable*>> groups;
  for (Variable& variable : scope.variables) {
    if (!variable.name.empty() && std::holds_alternative<storage::Ranges>(variable.storage))
      groups[{variable.block, variable.name}].push_back(&variable);
  }
  std::vector<bool> is_merged(scope.variables.size());
  for (const auto& [key, group] : groups) {
    if (group.size() == 1) continue;
    std::vector<storage::Ranges> places;
    for (Variable* each : group)
      places.push_back(std::exchange(std::get<storage::Ranges>(each->storage), {}));
    // Where two are alive at once, nothing says which of them the name means.
    for (const auto& [number, located] : locations::undisputed(places)) {
      const auto has_type = [type = group[number]->type](const Variable* each) { return each->type == type; };
      std::get<storage::Ranges>((*std::ranges::find_if(group, has_type))->storage).push_back(located);
    }
    for (const Variable* each : group) {
      is_merged[each - scope.variables.data()] =
          each != group.front() && !each->is_parameter && std::get<storage::Ranges>(each->storage).empty();
    }
  }
  size_t position = 0;
  std::erase_if(scope.variables, [&](const Variable&) { return is_merged[position++]; });
}

}  // namespace symres::pdb
