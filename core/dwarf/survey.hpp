#pragma once

#include <map>
#include <set>

#include "core/model/image.hpp"

namespace symres::dwarf {

// What a reading of all of a file's DWARF found. Views point into its sections.
struct Survey {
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
    std::vector<Name> names;  // Those that it defines at its top level
  };

  std::vector<Unit> units;
  bool is_plain_c = true;  // Then no name is qualified, and no unit refers to another
  bool needs_other_files = false;
  std::vector<std::string_view> paths_with_backslashes;
  std::vector<std::string_view> unprintable_names;  // Paths too
  // For each function in several parts, the bytes that would, as zeros, end its list after the first.
  std::vector<std::string_view> after_first_parts;
  std::set<std::string> source_files;
};

// Fails at the first entry, reference, string or line table that is not sound.
Result<Survey> survey(const Image& file, const Layout& layout, const Progress& progress);

}  // namespace symres::dwarf
