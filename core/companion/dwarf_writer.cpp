#include "core/companion/dwarf_writer.hpp"

#include <ranges>

#include "core/companion/code_unit_writer.hpp"

namespace symres::companion {
namespace {

void write_globals(const std::vector<Variable>& globals, UnitOutput& out, TypeWriter& types,
                   VariableWriter& variables) {
  // Printing one variable makes the debugger read all of its unit.
  constexpr size_t kVariablesInUnit = 128;
  for (size_t first = 0; first < globals.size(); first += kVariablesInUnit) {
    out.begin_unit({});
    out.dies.text(dw::DW_AT_name, "<globals>").number(dw::DW_AT_language, dw::DW_LANG_C_plus_plus);
    out.dies.entry(dw::DW_TAG_compile_unit, true);
    for (const Variable& variable : std::span(globals).subspan(first) | std::views::take(kVariablesInUnit))
      variables.write_global(variable);
    types.write_used_types();
    out.end_unit();
  }
}

}  // namespace

std::set<std::string> write_dwarf(const DwarfConversion& conversion, UnitOutput& out,
                                  const Progress& progress) {
  Declarations* const declarations = conversion.declarations;
  std::optional<TypeWriter> types;
  std::optional<VariableWriter> variables;
  if (declarations != nullptr)
    variables.emplace(out, types.emplace(out, declarations->types(), conversion.abi, conversion.module_key),
                      conversion.threads);

  std::set<DebugInfo::UnitId> units;
  for (const auto& entry : conversion.map.entries()) units.insert(entry.value);
  const double share_of_code = declarations != nullptr ? 0.6 : 1;
  std::set<std::string> source_files;
  double done = 0;
  for (const DebugInfo::UnitId unit : units) {
    // A unit is written only for the offsets that it answers for, and that no earlier source does.
    const auto holds = [&](ModuleOffset offset) {
      const auto has_offset = [&](const UnitMap& map) { return map.find(offset) != nullptr; };
      return has_offset(conversion.map) && conversion.map.find(offset)->value == unit &&
             std::ranges::none_of(conversion.earlier, has_offset);
    };
    UnitDeclarations declared = declarations != nullptr ? declarations->read_unit(unit)
                                                        : UnitDeclarations{conversion.info.read_unit(unit)};
    const auto details = types ? std::optional(UnitVariables{declared, *types, *variables}) : std::nullopt;
    const std::vector<std::string> files = write_code_unit(out, FlattenedUnit(std::move(declared.contents)),
                                                           holds, details ? &*details : nullptr);
    source_files.insert(files.begin(), files.end());
    progress(share_of_code * ++done / static_cast<double>(units.size()));
  }
  if (declarations == nullptr) return source_files;

  GlobalDeclarations globals = declarations->read_globals();
  write_globals(std::exchange(globals.variables, {}), out, *types, *variables);
  types->write_definitions(globals.aliases,
                           [&](double part) { progress(share_of_code + ((1 - share_of_code) * part)); });
  declarations->finish();
  return source_files;
}

}  // namespace symres::companion
