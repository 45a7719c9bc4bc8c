#include "cli/dispatch.hpp"

#include "cli/option_parser.hpp"
#include "cli/stand_ins/stand_ins.hpp"
#include "wine-support/files/steam.hpp"

namespace symres::cli {
namespace {

// It stands for the options that the user has not given.
Result<void> apply_steam_app(Options& options) {
  if (options.steam_app.empty()) return {};
  const wine::SteamApp app = wine::find_steam_app(options.steam_app);
  if (app.game.empty() && app.prefix.empty())
    return fail("{}: no Steam library of yours has an app of this id", options.steam_app);
  if (!app.game.empty()) options.symbols.push_back(app.game);
  if (options.prefix.empty()) options.prefix = app.prefix;
  if (options.wine.empty()) options.wine = app.proton;
  return {};
}

int run_named(const std::string& name, std::span<const std::string> words, Session& session) {
  const auto command = std::ranges::find(all_commands(), name, &Command::name);
  const bool in_debugger = session.debugger() != nullptr;
  if (command == all_commands().end() || (command->place == Command::Place::adapter && !in_debugger))
    return bad_usage(session, "", fmt::format("there is no command '{}'", name));
  if (command->place != Command::Place::adapter && !command->is_offered(in_debugger))
    return bad_usage(
        session, name,
        in_debugger ? "this command works in the shell only" : "this command works in a debugger only");
  auto options = parse_options(*command, words);
  if (!options) return bad_usage(session, name, options.error().message);
  if (!*options) {
    session.console().print(help_for(*command));
    return kSuccess;
  }
  if (const auto applied = apply_steam_app(**options); !applied) {
    session.console().error(applied.error().message);
    return kUnusableInput;
  }
  if (command->place == Command::Place::adapter) {
    session.resume();
  } else {
    session.configure(**options, command->downloads);
  }
  const int status = command->run(**options, session);
  // A debugger has yet to open the files of a lesson.
  session.tidy_up(command->place == Command::Place::anywhere || !in_debugger);
  return status;
}

int within_memory(Session& session, const std::function<int()>& run) {
  try {
    return run();
  } catch (const std::bad_alloc&) {
    session.console().error("out of memory");
    return kUnusableInput;
  }
}

}  // namespace

std::string overall_help(bool in_debugger) {
  std::string help =
      "Names, lines and inlined calls for Windows and Unix code under Wine.\n\n"
      "Usage: symres COMMAND [OPTION...] [OPERAND...]\n\nCommands:\n";
  for (const Command& command : all_commands()) {
    if (command.is_offered(in_debugger)) help += fmt::format("  {:<10}{}\n", command.name, command.summary);
  }
  help += "\nExamples:\n";
  help += in_debugger ? "  symres addr $pc\n  symres sym 'eng.dll!eng::*'\n"
                      : "  wine game.exe 2>&1 | symres annotate\n  symres addr -e eng.dll --rva 1398\n  "
                        "symres setup gdb\n";
  return help + "\n`symres COMMAND --help` says more.\n";
}

int dispatch(std::span<const std::string> words, Session& session) {
  if (words.empty()) return bad_usage(session, "", "expected a command");
  const std::string& first = words.front();
  if (first == "help" && words.size() > 1)
    return run_named(words[1], std::vector<std::string>{"--help"}, session);
  if (first == "help" || first == "--help" || first == "-h") {
    session.console().print(overall_help(session.debugger() != nullptr));
    return kSuccess;
  }
  if (first == "--version") {
    session.console().print("symres " SYMRES_VERSION "\n");
    return kSuccess;
  }
  return within_memory(session, [&] { return run_named(first, words.subspan(1), session); });
}

std::optional<int> stand_in(std::string_view program, std::span<const std::string> words, Session& session) {
  const bool is_symbolizer = base_name(program).starts_with("llvm-symbolizer");
  if (!is_symbolizer && !program.ends_with("addr2line")) return std::nullopt;
  return within_memory(session, [&] {
    session.configure({}, Downloader::Eagerness::on_need);
    const int status = (is_symbolizer ? run_as_llvm_symbolizer : run_as_addr2line)(words, session);
    session.tidy_up(true);
    return status;
  });
}

}  // namespace symres::cli
