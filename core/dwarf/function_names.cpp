#include "core/dwarf/function_names.hpp"

#include "core/base/limits.hpp"

namespace symres::dwarf {
namespace {

// Real chains have three links and real scopes a dozen levels; damaged ones can loop.
constexpr int kMaxOriginChain = 16;
constexpr int kMaxScopeDepth = 64;

// Returns a special member's name as the source spells it. With link-time optimisation, GCC gives special
// members the names that it uses inside, which end in a space. `prefix` is the scopes around the member.
std::string source_name_of(std::string_view name, std::string_view prefix) {
  if (!name.ends_with(' ') || !prefix.ends_with("::")) return std::string(name);
  if (name.starts_with("__conv_op")) return "operator";
  prefix.remove_suffix(2);
  // The class's own name follows the last `::` outside its template arguments.
  int depth = 0;
  size_t start = prefix.size();
  for (; start > 0 && (depth != 0 || prefix[start - 1] != ':'); --start)
    depth += static_cast<int>(prefix[start - 1] == '>') - static_cast<int>(prefix[start - 1] == '<');
  std::string owner(prefix.substr(start, prefix.find('<', start) - start));
  if (name.starts_with("__ct")) return owner;
  return name.starts_with("__dt") ? "~" + owner : std::string(name);
}

}  // namespace

FunctionNames::Named FunctionNames::of_call(const Die& die, Value origin) {
  if (!origin) return of_function(die);
  const auto [known, added] = inlined_.try_emplace({origin.form, origin.number});
  if (added) known->second = resolve(follow({die, &file_}, origin));
  return known->second;
}

FunctionNames::DieRef FunctionNames::follow(const DieRef& from, Value reference) const {
  const Unit& unit = unit_of(from);
  if (reference.is_local_reference())
    return {unit.die_at(unit.header().offset + reference.number), from.file, from.shared};
  const bool is_absolute = reference.form == dw::DW_FORM_ref_addr;
  if (is_absolute && (unit.is_split() || unit.holds(reference.number)))
    return {unit.die_at(reference.number), from.file, from.shared};
  DwarfFile* file = is_absolute ? from.file : nullptr;
  if (reference.is_in_alternate()) file = alternate_;
  SharedUnit* shared = file == nullptr ? nullptr : file->unit_holding(reference.number);
  return shared == nullptr ? DieRef() : DieRef{shared->unit().die_at(reference.number), file, shared};
}

FunctionNames::DieRef FunctionNames::parent_of(const DieRef& inner) const {
  if (!inner.die) return {};
  const Nesting& nesting = inner.shared == nullptr ? nesting_ : inner.shared->nesting();
  return {unit_of(inner).die_at(nesting.parent_of(inner.die.offset)), inner.file, inner.shared};
}

FunctionNames::Declaration FunctionNames::declaration_of(DieRef placed) const {
  Declaration declaration;
  FunctionName& name = declaration.named.name;
  for (int links = 0; placed.die && links < kMaxOriginChain; ++links) {
    const Unit& unit = unit_of(placed);
    Value origin;
    unit.for_each_attribute(placed.die, [&](uint16_t attribute, Value value) {
      const bool is_linkage = attribute == dw::DW_AT_linkage_name || attribute == dw::DW_AT_MIPS_linkage_name;
      if (attribute == dw::DW_AT_name && name.qualified.empty())
        name.qualified = unit.string_of(value).value_or("");
      if (is_linkage && name.linkage.empty()) name.linkage = unit.string_of(value).value_or("");
      if (attribute == dw::DW_AT_abstract_origin || (attribute == dw::DW_AT_specification && !origin))
        origin = value;
      declaration.named.external |= attribute == dw::DW_AT_external && value.number != 0;
    });
    declaration.last = placed;
    placed = follow(placed, origin);
  }
  return declaration;
}

std::string FunctionNames::scope_prefix(const DieRef& placed) const {
  std::string prefix;
  DieRef scope = parent_of(placed);
  for (int depth = 0; scope.die && depth < kMaxScopeDepth && prefix.size() <= limits::kLongestName;
       ++depth, scope = parent_of(scope)) {
    // A function qualifies its local classes, but not the nested functions of GNU C.
    if (scope.die.tag() == dw::DW_TAG_subprogram && prefix.empty()) continue;
    const Declaration outer = declaration_of(scope);
    const std::string_view name = outer.named.name.qualified;
    prefix.insert(0, "::").insert(0, name.empty() ? name_if_anonymous(scope.die.tag()) : name);
    scope = outer.last;
  }
  return prefix;
}

FunctionNames::Named FunctionNames::resolve(const DieRef& placed) {
  if (text_made_ > limits::kMostTextInTable) return {};
  Declaration declaration = declaration_of(placed);
  std::string_view& name = declaration.named.name.qualified;
  // A mangled name carries its own scopes.
  if (!name.empty() && !declaration.named.name.linkage.starts_with("_Z")) {
    if (std::string prefix = scope_prefix(declaration.last); !prefix.empty()) {
      name = strings_.keep(std::move(prefix.append(source_name_of(name, prefix))));
      text_made_ += name.size();
    }
  }
  return declaration.named;
}

}  // namespace symres::dwarf
