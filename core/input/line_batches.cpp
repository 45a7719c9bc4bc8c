#include "core/input/line_batches.hpp"

#include <vector>

namespace symres {

Result<void> read_line_batches(ByteSource& source,
                               const std::function<bool(std::span<const std::string_view>)>& take,
                               std::string_view line_ends) {
  constexpr size_t kLongestLine = size_t{64} << 20;
  const auto is_end = [first = line_ends.front(), last = line_ends.back()](char c) {
    return c == first || c == last;
  };
  std::string unfinished;
  std::vector<std::string_view> lines;
  while (true) {
    const auto piece = source.next();
    if (!piece || piece->empty()) {
      lines = {unfinished};
      // After an error the last line may be cut anywhere.
      if (piece && !unfinished.empty()) take(lines);
      return piece.map([](std::string_view) {});
    }
    lines.clear();
    std::string_view rest = *piece;
    for (size_t size = 0; (size = std::ranges::find_if(rest, is_end) - rest.begin()) < rest.size();) {
      lines.push_back(rest.substr(0, size));
      rest.remove_prefix(size + 1);
    }
    if (!lines.empty()) {
      lines.front() = unfinished.append(lines.front());
      if (!take(lines)) return {};
      unfinished.clear();
    }
    if (unfinished.append(rest).size() > kLongestLine)
      return fail("it has a line of more than {} MiB", kLongestLine >> 20);
  }
}

}  // namespace symres
