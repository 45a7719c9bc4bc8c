#include "cli/command.hpp"
#include "cli/output/json.hpp"
#include "cli/output/location_text.hpp"
#include "cli/target.hpp"

namespace symres::cli {
namespace {

struct ModuleState {
  std::string_view status;
  std::string path;
  std::string debug_file;
};

ModuleState state_of(const PlacedModule& placed) {
  const PlacedModule::Opening& opened = placed.open();
  if (!opened) return {word_for(opened.error().reason), placed.description().path};
  DebugSources& sources = opened->module->debug_sources();
  return {word_for(sources.best_source()), opened->module->path(), sources.debug_file()};
}

int run_modules(const Options& options, Session& session) {
  const auto target = open_target(options, session);
  if (!target) return bad_usage(session, "modules", target.error().message);
  std::vector<std::vector<std::string>> rows = {{"BASE", "SIZE", "FORMAT", "SYMBOLS", "MODULE", "PATH"}};
  for (const PlacedModule& placed : target->space.modules()) {
    PlacedModule::Description module = placed.description();
    module.range.begin = module.range.begin + module.vacant_start;
    const ModuleState state = state_of(placed);
    if (options.json) {
      session.console().print(JsonObject::line([&](JsonObject& json) {
        json.text("module", module.name);
        json.hex("base", module.range.begin);
        json.hex("size", module.range.size());
        json.word("format", module.format);
        json.text("path", state.path);
        json.text("debug_file", state.debug_file);
        json.text("status", state.status);
      }));
      continue;
    }
    const bool separate = !state.debug_file.empty() && state.debug_file != state.path;
    rows.push_back({hex(module.range.begin.value), hex(module.range.size()),
                    std::string(module.format ? word_for(*module.format) : ""), std::string(state.status),
                    printable(module.name),
                    printable(state.path + (separate ? " with " + state.debug_file : ""))});
  }
  if (rows.size() > 1) session.console().print(format_table(rows));
  return target->failure ? kUnusableInput : kSuccess;
}

}  // namespace

Command modules_command() {
  return {.name = "modules",
          .summary = "The modules, their bases, and the state of their symbols",
          .max_operands = 0,
          .options = {OptionGroup::target, OptionGroup::search, OptionGroup::wine, OptionGroup::output},
          .details = R"(SYMBOLS is the best source that a module has: dwarf, pdb, symtab or export.

Examples:
  symres modules -p 4242
  symres modules -c core -s build --json
  (lldb) symres modules)",
          .run = run_modules};
}

}  // namespace symres::cli
