#pragma once

#include <string_view>

namespace symres {

// A name that GNU ld gives to the edge of something in a PE. The address belongs to what comes next.
constexpr bool is_pe_edge_marker(std::string_view name) {
  if (name.starts_with("_head_") || name.starts_with("__head_")) return true;
  return name.starts_with('_') &&
         (name.ends_with("_start__") || name.ends_with("_end__") || name.ends_with("_LIST_END__") ||
          name.ends_with("_RELOC_LIST__") || name.ends_with("_psrelocs_start") ||
          name.ends_with("_psrelocs_end") || name.ends_with("_iname"));
}

// A table that GNU ld puts at the end of a PE's .text.
constexpr bool is_pe_table_in_code(std::string_view name) {
  return name.ends_with("_CTOR_LIST__") || name.ends_with("_DTOR_LIST__");
}

}  // namespace symres
