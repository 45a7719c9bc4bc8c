#pragma once

#include <algorithm>
#include <string_view>

namespace symres {

// Returns whether a name is one that GNU ld gives to the start or end of something in a PE. The address
// belongs to what comes next.
constexpr bool is_pe_edge_marker(std::string_view name) {
  if (name.starts_with("_head_") || name.starts_with("__head_")) return true;
  return name.starts_with('_') &&
         (name.ends_with("_start__") || name.ends_with("_end__") || name.ends_with("_LIST_END__") ||
          name.ends_with("_RELOC_LIST__") || name.ends_with("_psrelocs_start") ||
          name.ends_with("_psrelocs_end") || name.ends_with("_iname"));
}

// Returns whether a name is that of a table that GNU ld puts at the end of a PE's .text.
constexpr bool is_pe_table_in_code(std::string_view name) {
  return name.ends_with("_CTOR_LIST__") || name.ends_with("_DTOR_LIST__");
}

// Returns whether a PE's section of this name holds debug information. Without the string table, which
// stripping the symbols removes, such sections are called /4, /19 and so on.
constexpr bool is_debug_section_name(std::string_view name) {
  return name.starts_with(".debug") || name.starts_with(".zdebug") || name.starts_with(".gnu_deb") ||
         name.starts_with(".stab") || name.starts_with('/');
}

// Returns whether a PE's symbol is one that GNU ld or GCC invents for its own bookkeeping. Such a symbol
// marks a word that the runtime patches, which lies inside or at the start of something that has a real name.
constexpr bool is_pe_fixup_marker(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  if (!name.starts_with("fu")) return false;
  const size_t digits_end = name.find_first_not_of("0123456789", 2);
  return digits_end != 2 && digits_end != std::string_view::npos && name[digits_end] == '_';
}

}  // namespace symres
