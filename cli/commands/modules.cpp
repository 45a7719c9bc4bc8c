#include "cli/commands/table.hpp"
#include "cli/output/module_table.hpp"

namespace symres::cli {
namespace {

class ModulesCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override { shared.declare_usual(options); }

  int run(const Invocation& call) override {
    const auto target = call.open_target();
    if (!target) return call.bad_usage(target.error().message);
    std::vector<const PlacedModule*> modules;
    for (const PlacedModule& placed : target->space.modules()) modules.push_back(&placed);
    print_modules(modules, call.options.output.json, call.console);
    return target->failure ? kUnusableInput : kSuccess;
  }
};

}  // namespace

CommandInfo modules_command() {
  return {
      .name = "modules",
      .summary = "The modules, their bases, and the state of their symbols",
      .operands = {.max = 0},
      .details = R"(SYMBOLS is the best source that a module has: dwarf, pdb, breakpad, symtab or export. This
downloads nothing; `symres fetch` does.

Examples:
  symres modules -p 4242
  symres modules -c core -s build --json
  (lldb) symres modules)",
      .make = make_command<ModulesCommand>,
      .downloads = DownloadPolicy::on_request};
}

}  // namespace symres::cli
