#pragma once

#include "core/dwarf/unit.hpp"
#include "core/model/layout.hpp"

namespace symres::dwarf {

// Turns the addresses in DWARF into offsets in the module.
struct Placement {
  const Layout* layout = nullptr;
  LinkAddress base;
  bool has_thumb_bit = false;

  // Converts a range of link addresses to offsets. Returns nothing unless the range starts in code, since a
  // linker leaves the DWARF of discarded code at zero.
  [[nodiscard]] std::optional<OffsetRange> code_range(Range<LinkAddress> linked) const {
    const LinkAddress low{has_thumb_bit ? align_down(linked.begin.value, 2) : linked.begin.value};
    const bool at_zero = linked.begin.value == 0 && layout->base.method != BaseMethod::none;
    if (linked.empty() || at_zero || !layout->is_code({low - base})) return std::nullopt;
    return OffsetRange::of_size({low - base}, linked.size());
  }

  // Returns the ranges of a DIE's code, as offsets in the module.
  [[nodiscard]] Result<std::vector<OffsetRange>> code_of(const Unit& unit, const Die& die) const {
    CodeAttributes code;
    unit.for_each_attribute(die, [&](uint16_t name, Value value) { code.note(name, value); });
    std::vector<Range<LinkAddress>> listed;
    if (!unit.add_ranges(code, listed))
      return fail("the ranges of the DIE at {:#x} cannot be read", die.offset);
    std::vector<OffsetRange> ranges;
    for (const auto linked : listed) {
      if (const auto range = code_range(linked)) ranges.push_back(*range);
    }
    return ranges;
  }
};

}  // namespace symres::dwarf
