#include "cli/compat/tools.hpp"

#include "core/input/line_batches.hpp"

namespace symres::cli {

bool answer_requests(const std::vector<std::string>& operands, Console& console,
                     const std::function<void(std::span<const std::string_view>)>& answer) {
  const auto take = [&](std::span<const std::string_view> requests) {
    answer(requests);
    console.flush();
    return !console.has_failed();
  };
  if (!operands.empty()) {
    take(std::vector<std::string_view>(operands.begin(), operands.end()));
    return true;
  }
  const auto outcome =
      open_source("-").and_then([&](const auto& source) { return read_line_batches(*source, take); });
  if (!outcome) console.error("standard input: " + outcome.error().message);
  return outcome.has_value();
}

}  // namespace symres::cli
