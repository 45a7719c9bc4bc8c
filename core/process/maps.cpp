#include "core/process/maps.hpp"

#include "core/base/text.hpp"

namespace symres {

bool read_permissions(std::string_view word, Mapping& mapping) {
  if (word.size() != 4 || word.find_first_not_of("rwxps-") != std::string_view::npos) return false;
  mapping.readable = word[0] == 'r';
  mapping.writable = word[1] == 'w';
  mapping.executable = word[2] == 'x';
  mapping.shared = word[3] == 's';
  return true;
}

void read_mapped_path(std::string_view rest, Mapping& mapping) {
  constexpr std::string_view kDeleted = " (deleted)";
  constexpr std::string_view kNewline = "\\012";  // The one character that the kernel escapes
  rest = rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size()));
  mapping.deleted = rest.ends_with(kDeleted);
  mapping.path = rest.substr(0, rest.size() - (mapping.deleted ? kDeleted.size() : 0));
  for (size_t at = mapping.path.find(kNewline); at != std::string::npos;
       at = mapping.path.find(kNewline, at)) {
    mapping.path.replace(at, kNewline.size(), "\n");
  }
}

std::vector<Mapping> parse_proc_maps(std::string_view text) {
  std::vector<Mapping> mappings;
  for (std::string_view line : split(text, "\n")) {
    const std::string_view range = take_word(line);
    const size_t dash = range.find('-');
    const auto begin = parse_hex(range.substr(0, dash));
    const auto end = parse_hex(range.substr(dash + 1));
    Mapping mapping;
    const bool has_permissions = read_permissions(take_word(line), mapping);
    const auto offset = parse_hex(take_word(line));
    take_word(line);  // The device
    const auto inode = parse_decimal(take_word(line));
    if (!begin || !end || !has_permissions || !offset || !inode || *end <= *begin) continue;
    mapping.range = {{*begin}, {*end}};
    mapping.file_offset = {*offset};
    mapping.inode = *inode;
    read_mapped_path(line, mapping);
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

}  // namespace symres
