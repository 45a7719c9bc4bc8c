#include "core/cache/cache.hpp"

#include "cli/command.hpp"
#include "cli/output/json.hpp"
#include "cli/output/location_text.hpp"
#include "core/cache/upkeep.hpp"

namespace symres::cli {
namespace {

std::string megabytes(uint64_t bytes) {
  return fmt::format("{:8.1f} MB", static_cast<double>(bytes) / (1 << 20));
}

void list_cache(const Options& options, Session& session) {
  uint64_t total = 0;
  std::vector<std::vector<std::string>> rows;
  for (const cache::Entry& entry : cache::entries()) {
    total += entry.size;
    if (entry.name.starts_with("misses/")) continue;
    rows.push_back({megabytes(entry.size), printable(entry.name)});
    if (!options.json) continue;
    session.console().print(JsonObject::line([&](JsonObject& json) {
      json.text("kind", entry.name.substr(0, entry.name.find('/')));
      json.text("name", base_name(entry.name));
      json.text("path", entry.path);
      json.hex("size", entry.size);
    }));
  }
  rows.push_back({megabytes(total),
                  fmt::format("in all, of at most {}", trim(megabytes(session.configuration().cache_size)))});
  if (!options.json) session.console().print(format_table(rows));
}

int run_cache(const Options& options, Session& session) {
  const std::string& action = options.operands.front();
  if (action == "path") {
    session.console().print(options.json
                                ? JsonObject::line([](JsonObject& json) { json.text("path", cache::root()); })
                                : printable(cache::root()) + "\n");
  } else if (action == "list") {
    list_cache(options, session);
  } else if (action != "clear") {
    return bad_usage(session, "cache", "expected path, list or clear");
  } else if (const auto cleared = cache::clear(); !cleared) {
    session.console().error(cleared.error().message);
    return kUnusableInput;
  }
  return kSuccess;
}

}  // namespace

Command cache_command() {
  return {
      .name = "cache",
      .summary = "Where the cache is, what it holds, or empty it",
      .operands = "path|list|clear",
      .min_operands = 1,
      .max_operands = 1,
      .options = {OptionGroup::output},
      .details =
          R"(It holds downloads, indexes, the debuggers' companion files and unpacked debug sections. All can be
made again. The list starts with what was used longest ago, which goes first when the cache is full.

Examples:
  symres cache list
  symres cache clear)",
      .run = run_cache};
}

}  // namespace symres::cli
