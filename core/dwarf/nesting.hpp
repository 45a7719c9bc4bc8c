#pragma once

#include "core/dwarf/unit.hpp"

namespace symres::dwarf {

// Returns the placeholder name for an unnamed namespace, type or function. It is empty for a tag that does
// not qualify names.
constexpr std::string_view name_if_anonymous(dw::Tag tag) {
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
      return {};
  }
}

// Records which namespace, type or function encloses each DIE of a unit, since DIEs do not point to their
// parents.
class Nesting {
 public:
  // Records one DIE. It must be called with every DIE, in order.
  void note(const Die& die, size_t depth) {
    if (!die && !open_.empty() && open_.back().depth + 1 == depth) {
      open_.pop_back();
      changes_.push_back({die.offset, open_.empty() ? 0 : open_.back().offset});
    } else if (die && die.abbreviation->has_children && !name_if_anonymous(die.tag()).empty()) {
      open_.push_back({die.offset, depth});
      changes_.push_back({die.offset, die.offset});
    }
  }

  // Returns the offset of the innermost namespace, type or function around the DIE at `offset`, or zero if
  // there is none.
  [[nodiscard]] uint64_t parent_of(uint64_t offset) const {
    const auto next = std::ranges::lower_bound(changes_, offset, {}, &Change::after);
    return next == changes_.begin() ? 0 : (next - 1)->scope;
  }

 private:
  struct Open {
    uint64_t offset;
    size_t depth;
  };
  struct Change {
    uint64_t after;
    uint64_t scope;
  };

  std::vector<Open> open_;
  std::vector<Change> changes_;
};

}  // namespace symres::dwarf
