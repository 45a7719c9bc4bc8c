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
    const auto walked = unit_.for_each_entry([&](const Entry& entry, size_t depth) {
      nesting_.note(entry, depth);
      if (!entry) {
        if (!open_.empty() && open_.back().depth + 1 == depth) open_.pop_back();
      } else if (entry.tag() == dw::DW_TAG_subprogram) {
        enter(entry, depth, entry.shape->has_code ? add_scope(entry, kNoIndex) : kNoIndex);
      } else if (entry.tag() == dw::DW_TAG_inlined_subroutine && !open_.empty() &&
                 open_.back().scope != kNoIndex) {
        enter(entry, depth, add_scope(entry, open_.back().scope));
      }
    });
    // A name can be declared after its use.
    FunctionNames names(unit_, nesting_, file, alternate, contents_.strings);
    for (size_t i = 0; i < unnamed_.size(); ++i) {
      Scope& scope = contents_.scopes[i];
      const auto& [entry, origin] = unnamed_[i];
      const FunctionNames::Named named =
          scope.parent == kNoIndex ? names.of_function(entry) : names.of_call(entry, origin);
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

  void enter(const Entry& entry, size_t depth, uint32_t scope) {
    if (entry.shape->has_children) open_.push_back({depth, scope});
  }

  uint32_t add_scope(const Entry& entry, uint32_t parent) {
    if (items_read_ > limits::kMostItemsInUnit) {
      if (fault_) fault_ = fail("the unit at {:#x} has too many ranges", unit_.header().offset);
      return kNoIndex;
    }
    Scope scope{.parent = parent};
    CodeAttributes code;
    Value origin;
    unit_.for_each_attribute(entry, [&](uint16_t name, Value value) {
      code.note(name, value);
      if (name == dw::DW_AT_abstract_origin) origin = value;
      if (name == dw::DW_AT_call_file) scope.call.file = static_cast<uint32_t>(value.number);
      if (name == dw::DW_AT_call_line) scope.call.line = static_cast<uint32_t>(value.number);
      if (name == dw::DW_AT_call_column) scope.call.column = static_cast<uint32_t>(value.number);
    });
    listed_.clear();
    if (!unit_.add_ranges(code, listed_)) {
      if (fault_) fault_ = fail("the ranges of the entry at {:#x} cannot be read", entry.offset);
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
    unnamed_.emplace_back(entry, origin);
    return index;
  }

  const Unit& unit_;
  const Placement& placement_;
  UnitContents& contents_;
  Nesting nesting_;
  std::vector<Open> open_;
  std::vector<std::pair<Entry, Value>> unnamed_;  // By scope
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
