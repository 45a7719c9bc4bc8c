#include "cli/app/dispatch.hpp"

#include "cli/compat/tools.hpp"

namespace symres::cli {
namespace {

int run_command(const CommandInfo& info, std::span<const std::string> words, Console& console,
                wine::Workspace& workspace, wine::Engine* engine) {
  if (!info.is_offered(engine != nullptr))
    return report_bad_usage(
        console, info.name,
        engine != nullptr ? "this command works in the shell only" : "this command works in a debugger only");
  const std::unique_ptr<Command> command = info.make();
  OptionList options;
  SharedOptions shared;
  command->declare_options(options, shared);
  auto parsed = parse_words(words, options, info.operands);
  if (!parsed) return report_bad_usage(console, info.name, parsed.error().message);
  if (parsed->wants_help) {
    console.print(info.help());
    return kSuccess;
  }

  const Invocation call{info.name, std::move(parsed->operands), shared, console, workspace, engine};
  if (const auto added =
          shared.steam_app.empty() ? Result<void>() : shared.search.add_steam_app(shared.steam_app);
      !added)
    return call.failure(added.error());
  shared.search.is_traced = shared.output.verbose;
  console.choose_color(shared.color_choice());
  workspace.begin_command(shared.search, info.downloads);
  const int status = command->run(call);
  console.flush();
  workspace.end_work();
  // After a debugger's own command, the debugger has yet to open the files that it was given.
  if (info.place != CommandInfo::Place::debugger) workspace.trim_cache();
  return status;
}

int catching_lack_of_memory(Console& console, const std::function<int()>& run) {
  try {
    return run();
  } catch (const std::bad_alloc&) {
    console.error("out of memory");
    return kUnusableInput;
  }
}

}  // namespace

int dispatch(std::span<const std::string> words, Console& console, wine::Workspace& workspace,
             wine::Engine* engine) {
  if (words.empty()) return report_bad_usage(console, "", "expected a command");
  const std::string& first = words.front();
  if (first == "--version") {
    console.print("symres " SYMRES_VERSION "\n");
    return kSuccess;
  }
  if (first == "--help" || first == "-h" || (first == "help" && words.size() == 1)) {
    console.print(overall_help(engine != nullptr));
    return kSuccess;
  }
  const std::string& name = first == "help" ? words[1] : first;
  const std::vector<CommandInfo> commands = all_commands();
  const auto command = std::ranges::find(commands, name, &CommandInfo::name);
  if (command == commands.end())
    return report_bad_usage(console, "", fmt::format("there is no command '{}'", name));
  const std::array<std::string, 1> help = {"--help"};
  return catching_lack_of_memory(console, [&] {
    return run_command(*command, first == "help" ? help : words.subspan(1), console, workspace, engine);
  });
}

std::optional<int> run_as_other_tool(std::string_view program, std::span<const std::string> words,
                                     Console& console, wine::Workspace& workspace) {
  const bool is_symbolizer = base_name(program).starts_with("llvm-symbolizer");
  if (!is_symbolizer && !program.ends_with("addr2line")) return std::nullopt;
  return catching_lack_of_memory(console, [&] {
    const int status = (is_symbolizer ? run_as_llvm_symbolizer : run_as_addr2line)(words, console, workspace);
    console.flush();
    workspace.end_work();
    workspace.trim_cache();
    return status;
  });
}

}  // namespace symres::cli
