#include "core/listings/perf_map.hpp"

namespace symres::perf_map {

std::string path_for(uint64_t pid) { return fmt::format("/tmp/perf-{}.map", pid); }

std::optional<ListedSymbol> parse_line(std::string_view line) {
  const auto start = parse_hex(take_word(line));
  const auto size = parse_hex(take_word(line));
  if (!start || !size || trim(line).empty()) return std::nullopt;
  // perf lets an entry without a size name its one address.
  return ListedSymbol{RuntimeRange::of_size({*start}, std::max<uint64_t>(*size, 1)), trim(line)};
}

std::vector<ListedSymbol> parse(std::string_view text) {
  std::vector<ListedSymbol> entries;
  for (const std::string_view line : split(text.substr(0, text.rfind('\n') + 1), "\n")) {
    if (const auto entry = parse_line(line)) entries.push_back(*entry);
  }
  return entries;
}

std::string line_for(RuntimeRange range, std::string_view name) {
  return fmt::format("{:x} {:x} {}\n", range.begin.value, range.size(), printable(name));
}

}  // namespace symres::perf_map
