#include "cli/commands/command.hpp"

#include "cli/commands/table.hpp"
#include "wine-support/debugger/debugged_process.hpp"

namespace symres::cli {

Result<wine::Target> Invocation::open_target(wine::WantedThreads wanted) const {
  if (!options.target.empty()) return wine::open_target(options.target, workspace, wanted);
  if (engine != nullptr) return wine::open_debugged_target(engine->debugger(), workspace, wanted);
  return fail("name what to look in, with -e FILE, -p PID or -c CORE");
}

int Invocation::bad_usage(std::string_view problem) const { return report_bad_usage(console, name, problem); }

int Invocation::failure(const Error& error) const {
  console.error(error.message);
  return kUnusableInput;
}

OptionList CommandInfo::options() const {
  OptionList list;
  SharedOptions unused;
  make()->declare_options(list, unused);
  return list;
}

std::string CommandInfo::help() const {
  return fmt::format("{}.\n\nUsage: symres {} [OPTION...] {}\n\nOptions:\n{}\n{}\n", summary, name,
                     operands.usage, format_options(options()), details);
}

std::vector<CommandInfo> all_commands() {
  std::vector<CommandInfo> commands;
  commands.reserve(kCommands.size());
  for (const auto describe_command : kCommands) commands.push_back(describe_command());
  return commands;
}

std::string overall_help(bool in_debugger) {
  std::string help =
      "Names, lines and inlined calls for Windows and Unix code under Wine.\n\n"
      "Usage: symres COMMAND [OPTION...] [OPERAND...]\n\nCommands:\n";
  for (const CommandInfo& command : all_commands()) {
    if (command.is_offered(in_debugger)) help += fmt::format("  {:<10}{}\n", command.name, command.summary);
  }
  help += "\nExamples:\n";
  help += in_debugger ? "  symres addr $pc\n  symres sym 'eng.dll!eng::*'\n"
                      : "  wine game.exe 2>&1 | symres annotate\n  symres addr -e eng.dll --rva 1398\n  "
                        "symres setup gdb\n";
  return help + "\n`symres COMMAND --help` says more.\n";
}

int report_bad_usage(Console& console, std::string_view command, std::string_view problem) {
  console.error(fmt::format("{}; see `symres {}{}--help`", problem, command, command.empty() ? "" : " "));
  return kBadUsage;
}

}  // namespace symres::cli
