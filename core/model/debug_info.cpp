#include "core/model/debug_info.hpp"

#include <set>

namespace symres {

bool is_debug_only(const Image& image, Source format) {
  const auto* debug_only = dynamic_cast<const DebugOnlyImage*>(&image);
  return debug_only != nullptr && debug_only->source() == format;
}

DebugAnswer DebugInfo::look_up(ModuleOffset offset) {
  const auto* unit = unit_map().find(offset);
  return unit == nullptr ? DebugAnswer() : table_of(unit->value).look_up(offset);
}

std::vector<DebugFunction> DebugInfo::functions() {
  for (const auto& unit : unit_map().entries()) table_of(unit.value);
  std::vector<DebugFunction> functions;
  for (const auto& [unit, table] : tables_) table.list_functions(functions);
  return functions;
}

void DebugInfo::for_each_unit(const std::function<void(const UnitTable&, const Holds&, double)>& visit) {
  std::set<UnitId> units;
  for (const auto& entry : unit_map().entries()) units.insert(entry.value);
  double done = 0;
  for (const UnitId unit : units) {
    const auto holds = [&](ModuleOffset offset) {
      return unit_map().find(offset) != nullptr && unit_map().find(offset)->value == unit;
    };
    visit(UnitTable(read_unit(unit)), holds, ++done / static_cast<double>(units.size()));
  }
}

const RangeMap<DebugInfo::UnitId>& DebugInfo::unit_map() {
  // Every unit that compiled an inline function can claim it; linkers keep the first copy.
  if (!unit_at_) unit_at_.emplace(read_unit_ranges(), std::less<>());
  return *unit_at_;
}

const UnitTable& DebugInfo::table_of(UnitId unit) {
  const auto known = tables_.find(unit);
  return known != tables_.end() ? known->second : tables_.emplace(unit, read_unit(unit)).first->second;
}

}  // namespace symres
