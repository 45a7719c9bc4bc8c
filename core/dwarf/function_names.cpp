#include "core/dwarf/function_names.hpp"

#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>

namespace symres::dwarf {
namespace {

namespace dw = llvm::dwarf;

// Real chains have three links and real scopes a dozen levels; damaged ones can loop.
constexpr int kMaxOriginChain = 16;
constexpr int kMaxScopeDepth = 64;

std::optional<std::string_view> name_if_anonymous(dw::Tag tag) {
  switch (tag) {
    case dw::DW_TAG_namespace:
      return "(anonymous namespace)";
    case dw::DW_TAG_class_type:
    case dw::DW_TAG_structure_type:
    case dw::DW_TAG_union_type:
    case dw::DW_TAG_enumeration_type:
      return "(unnamed type)";
    case dw::DW_TAG_subprogram:
      return "(unnamed function)";
    default:
      return std::nullopt;
  }
}

}  // namespace

FunctionNames::Named FunctionNames::name_of(llvm::DWARFDie entry) {
  if (entry.getTag() != dw::DW_TAG_inlined_subroutine) return resolve(entry);
  const llvm::DWARFDie origin = origin_of(entry);
  if (!origin) return resolve(entry);
  const auto [known, added] = inlined_.try_emplace(origin.getDebugInfoEntry());
  if (added) known->second = resolve(origin);
  return known->second;
}

std::string_view FunctionNames::string_of(const std::optional<llvm::DWARFFormValue>& value) const {
  if (!value) return {};
  if (value->getForm() == dw::DW_FORM_GNU_strp_alt || value->getForm() == dw::DW_FORM_strp_sup) {
    return alternate_ == nullptr ? ""
                                 : alternate_->image().section(".debug_str").c_string(value->getRawUValue());
  }
  const char* text = dw::toString(value, "");
  return text == nullptr ? "" : text;
}

llvm::DWARFDie FunctionNames::origin_of(llvm::DWARFDie entry) const {
  const auto reference = entry.find({dw::DW_AT_abstract_origin, dw::DW_AT_specification});
  if (!reference) return {};
  llvm::DWARFUnit& unit = *entry.getDwarfUnit();
  const uint64_t target = reference->getRawUValue();
  switch (reference->getForm()) {
    case dw::DW_FORM_GNU_ref_alt:
    case dw::DW_FORM_ref_sup4:
    case dw::DW_FORM_ref_sup8:
      return alternate_ == nullptr ? llvm::DWARFDie() : alternate_->entry_at(target);
    case dw::DW_FORM_ref_addr:
      if (unit.isDWOUnit()) return unit.getDIEForOffset(target);
      return (&unit.getContext() == &file_.context() ? file_ : *alternate_).entry_at(target);
    case dw::DW_FORM_ref1:
    case dw::DW_FORM_ref2:
    case dw::DW_FORM_ref4:
    case dw::DW_FORM_ref8:
    case dw::DW_FORM_ref_udata:
      return unit.getDIEForOffset(unit.getOffset() + target);
    default:
      return {};
  }
}

FunctionNames::Declaration FunctionNames::declaration_of(llvm::DWARFDie entry) const {
  Declaration declaration;
  FunctionName& name = declaration.named.name;
  for (int links = 0; entry && links < kMaxOriginChain; ++links, entry = origin_of(entry)) {
    if (name.qualified.empty()) name.qualified = string_of(entry.find(dw::DW_AT_name));
    if (name.linkage.empty()) {
      name.linkage = string_of(entry.find({dw::DW_AT_linkage_name, dw::DW_AT_MIPS_linkage_name}));
    }
    declaration.named.external |= dw::toUnsigned(entry.find(dw::DW_AT_external), 0) != 0;
    declaration.entry = entry;
  }
  return declaration;
}

std::string FunctionNames::scope_prefix(llvm::DWARFDie entry) const {
  std::string prefix;
  llvm::DWARFDie scope = entry.getParent();
  for (int depth = 0; scope && depth < kMaxScopeDepth; ++depth, scope = scope.getParent()) {
    const auto anonymous = name_if_anonymous(scope.getTag());
    // A function qualifies its local classes, but not the nested functions of GNU C.
    if (!anonymous || (scope.getTag() == dw::DW_TAG_subprogram && prefix.empty())) continue;
    const Declaration outer = declaration_of(scope);
    const std::string_view name = outer.named.name.qualified;
    prefix.insert(0, "::").insert(0, name.empty() ? *anonymous : name);
    scope = outer.entry;
  }
  return prefix;
}

FunctionNames::Named FunctionNames::resolve(llvm::DWARFDie entry) {
  Declaration declaration = declaration_of(entry);
  std::string_view& name = declaration.named.name.qualified;
  // A mangled name carries its own scopes.
  if (!name.empty() && !declaration.named.name.linkage.starts_with("_Z")) {
    if (std::string prefix = scope_prefix(declaration.entry); !prefix.empty()) {
      name = strings_.keep(std::move(prefix.append(name)));
    }
  }
  return declaration.named;
}

}  // namespace symres::dwarf
