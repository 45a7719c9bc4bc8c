#include "wine-support/debugger/source_paths.hpp"

#include "core/base/text.hpp"

namespace symres::wine {
namespace {

// Whether the path can be written in a debugger command, which is the only way to give GDB or LLDB these
// rules.
bool is_safe_in_command(const std::string& path) {
  return printable(path) == path && path.find_first_of("\"'`\\") == std::string::npos;
}

}  // namespace

std::map<std::string, std::string> source_substitutions(const std::vector<std::string>& files,
                                                        const Prefix& prefix) {
  constexpr size_t kMaxRules = 256;
  std::map<std::string, std::string> rules;
  std::map<std::string_view, bool> exists;
  for (const std::string& file : files) {
    // The drive and its first folder stay in every rule, so that the user's rules for other folders apply.
    const std::string_view top = std::string_view(file).substr(0, file.find('/', 3));
    const auto [known, added] = exists.try_emplace(top);
    if (added) known->second = prefix.find(top).has_value();
    const auto local = known->second && rules.size() < kMaxRules ? prefix.find(file) : std::nullopt;
    if (!local) continue;
    std::string_view from = file;
    std::string_view to = *local;
    while (from.size() > top.size() && base_name(from) == base_name(to))
      std::tie(from, to) = std::pair(folder_of(from), folder_of(to));
    if (is_safe_in_command(std::string(from)) && is_safe_in_command(std::string(to))) rules.emplace(from, to);
  }
  return rules;
}

}  // namespace symres::wine
