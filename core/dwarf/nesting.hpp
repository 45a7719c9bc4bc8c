#pragma once

#include "core/dwarf/unit.hpp"

namespace symres::dwarf {

// What stands for the name of a namespace, type or function that has none. Empty for what qualifies no names.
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

// Which namespace, type or function each entry of a unit stands in. Entries do not point to their parents.
class Nesting {
 public:
  // To be called with every entry, in order.
  void note(const Entry& entry, size_t depth) {
    if (!entry && !open_.empty() && open_.back().depth + 1 == depth) {
      open_.pop_back();
      changes_.push_back({entry.offset, open_.empty() ? 0 : open_.back().offset});
    } else if (entry && entry.shape->has_children && !name_if_anonymous(entry.tag()).empty()) {
      open_.push_back({entry.offset, depth});
      changes_.push_back({entry.offset, entry.offset});
    }
  }

  // The offset of the innermost one around the entry at `offset`, or zero.
  [[nodiscard]] uint64_t around(uint64_t offset) const {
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
