#include "core/cache/cache.hpp"
#include "cli/commands/table.hpp"
#include "cli/output/json.hpp"
#include "cli/output/table.hpp"
#include "core/cache/eviction.hpp"

namespace symres::cli {
namespace {

std::string megabytes(uint64_t bytes) {
  return fmt::format("{:8.1f} MB", static_cast<double>(bytes) / (1 << 20));
}

void list_cache(const Invocation& call) {
  uint64_t total = 0;
  std::vector<std::vector<std::string>> rows;
  for (const cache::Entry& entry : cache::entries()) {
    total += entry.size;
    if (entry.name.starts_with("misses/")) continue;
    rows.push_back({megabytes(entry.size), printable(entry.name)});
    if (!call.options.output.json) continue;
    call.console.print(JsonObject::line([&](JsonObject& json) {
      json.text("kind", entry.name.substr(0, entry.name.find('/')));
      json.text("name", base_name(entry.name));
      json.text("path", entry.path);
      json.hex("size", entry.size);
    }));
  }
  rows.push_back({megabytes(total), fmt::format("in all, of at most {}",
                                                trim(megabytes(call.workspace.configuration().cache_size)))});
  if (!call.options.output.json) call.console.print(format_table(rows));
}

class CacheCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override {
    shared.declare_output(options);
  }

  int run(const Invocation& call) override {
    const std::string& action = call.operands.front();
    if (action == "path") {
      call.console.print(call.options.output.json
                             ? JsonObject::line([](JsonObject& json) { json.text("path", cache::root()); })
                             : printable(cache::root()) + "\n");
    } else if (action == "list") {
      list_cache(call);
    } else if (action != "clear") {
      return call.bad_usage("expected path, list or clear");
    } else if (const auto cleared = cache::clear(); !cleared) {
      call.console.error(cleared.error().message);
      return kUnusableInput;
    }
    return kSuccess;
  }
};

}  // namespace

CommandInfo cache_command() {
  return {
      .name = "cache",
      .summary = "Where the cache is, what it holds, or empty it",
      .operands = {.usage = "path|list|clear", .min = 1, .max = 1},
      .details =
          R"(It holds downloads, indexes, the debuggers' companion files and unpacked debug sections. All can be
made again. The list starts with what was used longest ago, which goes first when the cache is full.

Examples:
  symres cache list
  symres cache clear)",
      .make = make_command<CacheCommand>};
}

}  // namespace symres::cli
