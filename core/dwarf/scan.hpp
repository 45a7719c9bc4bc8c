#pragma once

#include <map>
#include <set>

#include "core/model/image.hpp"

namespace symres::dwarf {

// Holds the findings of a pass over all of a file's DWARF. Views point into its sections.
struct DwarfScan {
  enum class NameKind : uint8_t { type = 1, variable = 2, function = 3 };  // As GDB's index numbers them
  struct Name {
    std::string_view text;
    NameKind kind = NameKind::type;
    bool external = false;
  };
  struct Unit {
    uint64_t offset = 0;
    uint64_t size = 0;
    std::vector<OffsetRange> code;
    std::vector<Name> names;  // The names that the unit defines at its top level
  };

  std::vector<Unit> units;
  bool is_plain_c = true;  // If set, no name is qualified, and no unit refers to another
  bool needs_other_files = false;
  std::vector<std::string_view> paths_with_backslashes;
  std::vector<std::string_view> unprintable_paths;
  std::vector<std::string_view> unprintable_names;
  // Holds, for each function in several parts, the bytes that would end its range list after the first part
  // if they were zeroed.
  std::vector<std::string_view> after_first_parts;
  std::set<std::string> source_files;
};

// Reads and validates all of a file's DWARF. It fails at the first damaged DIE, reference, string or line
// table.
Result<DwarfScan> scan(const Image& file, const Layout& layout, const Progress& progress);

}  // namespace symres::dwarf
