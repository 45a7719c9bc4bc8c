#include "core/model/unit_table.hpp"

#include <functional>

namespace symres {

UnitTable::UnitTable(UnitContents contents)
    : files_(std::move(contents.files)),
      scopes_(std::move(contents.scopes)),
      position_at_(std::move(contents.lines)),
      strings_(std::move(contents.strings)) {
  std::vector<uint32_t> function_of(scopes_.size());
  for (uint32_t i = 0; i < scopes_.size(); ++i) {
    function_of[i] = scopes_[i].parent == kNoIndex ? i : function_of[scopes_[i].parent];
  }

  std::vector<RangeMap<uint32_t>::Entry> part_ranges;
  for (const auto& [range, scope] : contents.scope_ranges) {
    if (scopes_[scope].parent != kNoIndex) continue;
    part_ranges.push_back({range, static_cast<uint32_t>(parts_.size())});
    parts_.push_back({scope, range});
  }
  part_at_ = {std::move(part_ranges),
              [&](uint32_t a, uint32_t b) { return parts_[a].scope < parts_[b].scope; }};

  // Of functions folded into one, the first holds the code, as its lines do. Inside a function,
  // a scope follows those it was inlined into.
  innermost_scope_at_ = {std::move(contents.scope_ranges), [&](uint32_t a, uint32_t b) {
                           return function_of[a] == function_of[b] ? a > b : function_of[a] < function_of[b];
                         }};
}

DebugAnswer UnitTable::look_up(ModuleOffset offset) const {
  DebugAnswer answer;
  const auto* row = position_at_.find(offset);
  SourcePosition position = row == nullptr ? SourcePosition() : row->value;
  const auto* innermost = innermost_scope_at_.find(offset);
  if (innermost == nullptr) {
    if (row != nullptr) answer.frames.push_back(frame_for({}, position));
    return answer;
  }

  uint32_t outermost = innermost->value;
  for (uint32_t scope = outermost; scope != kNoIndex; scope = scopes_[scope].parent) {
    answer.frames.push_back(frame_for(scopes_[scope].name, position));
    position = scopes_[scope].call;
    outermost = scope;
  }
  // Compilers let inlined code overhang its function's own ranges now and then.
  const auto* part = part_at_.find(offset);
  const bool inside_part = part != nullptr && parts_[part->value].scope == outermost;
  answer.function = function_for(inside_part ? parts_[part->value] : Part{outermost, innermost->range});
  return answer;
}

void UnitTable::list_functions(std::vector<DebugFunction>& functions) const {
  for (const Part& part : parts_) functions.push_back(function_for(part));
}

DebugFunction UnitTable::function_for(const Part& part) const {
  const Scope& scope = scopes_[part.scope];
  return {.name = scope.name, .range = part.range, .entry = scope.entry, .binding = scope.binding};
}

SourceFrame UnitTable::frame_for(FunctionName name, SourcePosition position) const {
  const std::string_view file = position.file < files_.size() ? files_[position.file] : std::string_view();
  return {.name = name, .file = file, .line = position.line, .column = position.column};
}

}  // namespace symres
