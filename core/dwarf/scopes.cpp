#include "core/dwarf/scopes.hpp"

#include "core/base/limits.hpp"
#include "core/dwarf/function_names.hpp"

namespace symres::dwarf {
namespace {

class ScopeReader {
 public:
  ScopeReader(const Unit& unit, const Placement& placement, UnitContents& contents)
      : unit_(unit), placement_(placement), contents_(contents) {}

  Result<void> read(DwarfFile& file, DwarfFile* alternate) {
    const auto walked = unit_.for_each_die([&](const Die& die, size_t depth) {
      nesting_.note(die, depth);
      if (!die) {
        if (!open_.empty() && open_.back().depth + 1 == depth) open_.pop_back();
      } else if (die.tag() == dw::DW_TAG_subprogram) {
        enter(die, depth, die.abbreviation->has_code ? add_scope(die, kNoIndex) : kNoIndex);
      } else if (die.tag() == dw::DW_TAG_inlined_subroutine && !open_.empty() &&
                 open_.back().scope != kNoIndex) {
        enter(die, depth, add_scope(die, open_.back().scope));
      }
    });
    // Scopes are named last, because a name can be declared after its use.
    FunctionNames names(unit_, nesting_, file, alternate, contents_.strings);
    for (size_t i = 0; i < unnamed_.size(); ++i) {
      Scope& scope = contents_.scopes[i];
      const auto& [die, origin] = unnamed_[i];
      const FunctionNames::Named named =
          scope.parent == kNoIndex ? names.of_function(die) : names.of_call(die, origin);
      scope.name = named.name;
      scope.binding = named.external ? Binding::global : Binding::local;
    }
    return walked ? fault_ : walked;
  }

 private:
  struct Open {
    size_t depth;
    uint32_t scope;
  };

  void enter(const Die& die, size_t depth, uint32_t scope) {
    if (die.abbreviation->has_children) open_.push_back({depth, scope});
  }

  uint32_t add_scope(const Die& die, uint32_t parent) {
    if (items_read_ > limits::kMostItemsInUnit) {
      if (fault_) fault_ = fail("the unit at {:#x} has too many ranges", unit_.header().offset);
      return kNoIndex;
    }
    Scope scope{.parent = parent};
    CodeAttributes code;
    Value origin;
    unit_.for_each_attribute(die, [&](uint16_t name, Value value) {
      code.note(name, value);
      if (name == dw::DW_AT_abstract_origin) origin = value;
      if (name == dw::DW_AT_call_file) scope.call.file = static_cast<uint32_t>(value.number);
      if (name == dw::DW_AT_call_line) scope.call.line = static_cast<uint32_t>(value.number);
      if (name == dw::DW_AT_call_column) scope.call.column = static_cast<uint32_t>(value.number);
    });
    listed_.clear();
    if (!unit_.add_ranges(code, listed_)) {
      if (fault_) fault_ = fail("the ranges of the DIE at {:#x} cannot be read", die.offset);
      items_read_ += listed_.size();
      listed_.clear();
    }
    items_read_ += 1 + listed_.size();
    const auto index = static_cast<uint32_t>(contents_.scopes.size());
    const size_t first = contents_.scope_ranges.size();
    for (const auto linked : listed_) {
      if (const auto range = placement_.code_range(linked)) contents_.scope_ranges.push_back({*range, index});
    }
    // An inlined call without code of its own can still hold others that have some.
    if (parent == kNoIndex) {
      if (contents_.scope_ranges.size() == first) return kNoIndex;
      scope.entry = contents_.scope_ranges[first].range.begin;
    }
    contents_.scopes.push_back(scope);
    unnamed_.emplace_back(die, origin);
    return index;
  }

  const Unit& unit_;
  const Placement& placement_;
  UnitContents& contents_;
  Nesting nesting_;
  std::vector<Open> open_;
  std::vector<std::pair<Die, Value>> unnamed_;  // By scope
  std::vector<Range<LinkAddress>> listed_;
  uint64_t items_read_ = 0;
  Result<void> fault_;
};

}  // namespace

Result<void> read_scopes(const Unit& unit, DwarfFile& file, DwarfFile* alternate, const Placement& placement,
                         UnitContents& contents) {
  return ScopeReader(unit, placement, contents).read(file, alternate);
}

}  // namespace symres::dwarf
