#include "cli/commands/table.hpp"

namespace symres::cli {
namespace {

class LoadCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override {
    shared.declare_search(options);
    shared.declare_wine(options);
  }

  int run(const Invocation& call) override {
    const auto loaded = call.engine->load();
    if (!loaded) return kUnusableInput;
    call.console.print(
        loaded->has_process
            ? fmt::format("The debugger has symbols for {} modules from symres.\n", loaded->module_count)
            : "There is no process yet.\n");
    return kSuccess;
  }
};

}  // namespace

CommandInfo load_command() {
  return {
      .name = "load",
      .summary = "Give the debugger the symbols of the process's modules now",
      .operands = {.max = 0},
      .details = R"(Its own bt, break, list and step then work in Windows code. This is automatic unless the
setting auto-load is off. Options hold for the modules that are loaded later, too.

Examples:
  (gdb) symres load -s ~/game/pdbs
  (lldb) symres load)",
      .make = make_command<LoadCommand>,
      .place = CommandInfo::Place::debugger,
      .downloads = DownloadPolicy::on_request};
}

}  // namespace symres::cli
