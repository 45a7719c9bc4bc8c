#include "cli/command.hpp"
#include "cli/output/module_table.hpp"
#include "cli/target.hpp"

namespace symres::cli {
namespace {

int run_modules(const Options& options, Session& session) {
  const auto target = open_target(options, session);
  if (!target) return bad_usage(session, "modules", target.error().message);
  std::vector<const PlacedModule*> modules;
  for (const PlacedModule& placed : target->space.modules()) modules.push_back(&placed);
  print_modules(modules, options.json, session.console());
  return target->failure ? kUnusableInput : kSuccess;
}

}  // namespace

Command modules_command() {
  return {
      .name = "modules",
      .summary = "The modules, their bases, and the state of their symbols",
      .max_operands = 0,
      .options = {OptionGroup::target, OptionGroup::search, OptionGroup::wine, OptionGroup::output},
      .details = R"(SYMBOLS is the best source that a module has: dwarf, pdb, breakpad, symtab or export. This
downloads nothing; `symres fetch` does.

Examples:
  symres modules -p 4242
  symres modules -c core -s build --json
  (lldb) symres modules)",
      .run = run_modules,
      .downloads = Downloader::Eagerness::on_request};
}

}  // namespace symres::cli
