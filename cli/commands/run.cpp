#include <unistd.h>

#include "cli/commands/table.hpp"
#include "cli/output/report_json.hpp"
#include "cli/output/shell_console.hpp"
#include "cli/output/stack_printer.hpp"
#include "wine-support/logs/explained_run.hpp"

namespace symres::cli {
namespace {

class RunCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override {
    shared.declare_search(options);
    shared.declare_wine(options);
    shared.declare_output(options);
  }

  int run(const Invocation& call) override {
    const OutputStyle& style = call.options.output;
    const auto run = wine::run_and_explain(call.operands, call.workspace, style.name_style());
    if (!run) return call.failure(run.error());
    // Standard output is the program's, so the summaries go to standard error.
    ShellConsole console(STDERR_FILENO);
    console.choose_color(call.options.color_choice());
    for (const wine::CrashReport& report : run->crashes)
      console.print(style.json ? summary_json(report)
                               : "\n" + StackPrinter(report, {console.has_color(), style.verbose}).summary());
    console.flush();
    return run->exit_status;
  }
};

}  // namespace

CommandInfo run_command() {
  return {.name = "run",
          .summary = "Run a program under Wine, and explain the crash if there is one",
          .operands = {.usage = "PROGRAM [ARG...]", .min = 1, .wraps_program = true},
          .details = R"(The program's input, output and exit status pass through. The explanation goes to
standard error. Wine's crash dialog is off while it runs. Options go before PROGRAM.

Examples:
  symres run game.exe -windowed
  symres run -s build/pdbs --wine ~/.steam/root/compatibilitytools.d/Proton game.exe)",
          .make = make_command<RunCommand>,
          .place = CommandInfo::Place::shell};
}

}  // namespace symres::cli
