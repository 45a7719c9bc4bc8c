#include <unistd.h>

#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/target.hpp"
#include "core/process/minidump.hpp"
#include "wine-support/files/installation.hpp"
#include "wine-support/files/prefix.hpp"
#include "wine-support/run/child.hpp"
#include "wine-support/run/running_programs.hpp"

namespace symres::cli {
namespace {

// What the debugger is to open.
struct Debuggee {
  std::string loader;
  std::vector<std::string> arguments;
  std::optional<uint64_t> pid;
  bool is_held = false;  // By a SIGSTOP of ours
  std::string core;
};

Result<Debuggee> held_when_started(const std::string& program, const std::function<bool()>& keep_waiting) {
  return wine::wait_for_process(program, keep_waiting).map([](uint64_t pid) {
    wine::hold_for_debugger(pid, ::getpid());
    return Debuggee{.pid = pid, .is_held = true};
  });
}

Result<Debuggee> program_to_debug(const Options& options, Session& session) {
  const auto wine = wine::require_wine_program(options.wine);
  if (!wine) return failure_of(wine);
  const std::string& program = options.operands.front();
  // Wine finds its own programs, such as notepad, by their bare name.
  const std::string file = wine::Prefix(options.prefix).find(program).value_or(program);
  if (!path_exists(file) && base_name(file) != file) return fail("{}: there is no such file", program);
  const auto module = session.modules().open(file);
  const bool narrow = module && (*module)->image().architecture().machine == Machine::x86;
  if (const auto loader = wine::find_loader(*wine, !narrow)) return Debuggee{*loader, options.operands};

  // Without a loader of the program's width, Wine runs it in a second process.
  wine::Launch launch{.words = {*wine}, .output = STDOUT_FILENO, .error = STDERR_FILENO};
  launch.words.insert(launch.words.end(), options.operands.begin(), options.operands.end());
  return wine::start(launch).and_then([&](pid_t child) {
    return held_when_started(program, [&] { return !wine::wait_for_exit(child, false); });
  });
}

Result<Debuggee> core_to_debug(const Options& options, Session& session) {
  const auto target = open_target(options, session);
  if (!target || !target->process) return fail("");
  if (dynamic_cast<const Minidump*>(target->process.get()) != nullptr)
    return fail("{}: a minidump is not of a Linux process; use `symres bt -c`", options.core);
  Debuggee debuggee{.core = options.core};
  for (const PlacedModule& placed : target->space.modules()) {
    const PlacedModule::Description& module = placed.description();
    if (wine::is_preloader(module.name) || (debuggee.loader.empty() && wine::is_loader_name(module.name)))
      debuggee.loader = session.modules().search_path().under_sysroot(module.path);
  }
  if (!is_file(debuggee.loader)) debuggee.loader.clear();
  return debuggee;
}

Result<Debuggee> choose_debuggee(const Options& options, Session& session) {
  if (!options.process.empty())
    return pid_of(options.process).map([](uint64_t pid) { return Debuggee{.pid = pid}; });
  if (!options.core.empty()) return core_to_debug(options, session);
  if (options.wait_for.empty()) return program_to_debug(options, session);
  session.console().note(fmt::format("waiting for {} to start; Ctrl-C gives up", options.wait_for));
  return held_when_started(options.wait_for, [] { return true; });
}

// Paths go in as arguments, never inside commands. The user's options come last, so that their commands run
// once the target is open.
std::vector<std::string> arguments_for(bool gdb, const std::string& load, const Debuggee& debuggee,
                                       const Options& options) {
  const std::string stop_at = options.first_chance ? "first-chance" : "unhandled";
  std::vector<std::string> words;
  const auto add = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  if (gdb) add({"-iex", load, "-iex", "set symres stop-at " + stop_at, "-iex", "set breakpoint pending on"});
  if (!gdb) add({"-O", load, "-O", "symres set stop-at " + stop_at});
  if (debuggee.pid) add({"-p", std::to_string(*debuggee.pid)});
  // Attaching leaves a second SIGSTOP pending, which this discards before the user goes on.
  if (debuggee.is_held)
    add({gdb ? "-ex" : "-o",
         fmt::format("{} kill -CONT {}", gdb ? "shell" : "platform shell -h --", *debuggee.pid)});
  if (!debuggee.core.empty()) add({"-c", debuggee.core});
  if (debuggee.arguments.empty() && !debuggee.loader.empty()) add({gdb ? "-se" : "-f", debuggee.loader});
  if (debuggee.arguments.empty() && (!gdb || !debuggee.core.empty()))
    add({gdb ? "-ex" : "-o", "symres load"});
  add(options.debugger_options);
  if (!debuggee.arguments.empty()) add({gdb ? "--args" : "--", debuggee.loader});
  add(debuggee.arguments);
  return words;
}

// The engine that the debugger starts reads these.
void pass_on_environment(const Options& options) {
  std::vector<std::string> places = options.symbols;
  for (std::string& place : places) place = real_path(place);
  places.push_back(environment("SYMRES_SYMBOLS"));
  if (!options.symbols.empty()) ::setenv("SYMRES_SYMBOLS", join(places, ";").c_str(), 1);
  if (options.offline) ::setenv("SYMRES_OFFLINE", "on", 1);
  if (!options.prefix.empty()) ::setenv("WINEPREFIX", wine::Prefix(options.prefix).folder().c_str(), 1);
}

template <bool kGdb>
int run_debugger(const Options& options, Session& session) {
  const std::string name = kGdb ? "gdb" : "lldb";
  const std::array given = {!options.operands.empty(), !options.process.empty(), !options.core.empty(),
                            !options.wait_for.empty()};
  if (std::ranges::count(given, true) != 1)
    return bad_usage(session, name, "expected one of PROGRAM, -p, -c and --wait-for");
  pass_on_environment(options);
  const auto debugger = find_debugger(kGdb);
  const auto load = debugger ? adapter_load_command(kGdb)
                             : fail("{} was not found; install it, or name it with $SYMRES_{}", name,
                                    kGdb ? "GDB" : "LLDB");
  const auto debuggee = load ? choose_debuggee(options, session) : failure_of(load);
  if (!debuggee) {
    if (!debuggee.error().message.empty()) session.console().error(debuggee.error().message);
    return kUnusableInput;
  }
  std::vector<std::string> words = arguments_for(kGdb, *load, *debuggee, options);
  words.insert(words.begin(), *debugger);
  session.console().error(wine::become(std::move(words)).message);
  return kUnusableInput;
}

Command launcher(std::string_view name, std::string_view summary, int (*run)(const Options&, Session&)) {
  return {
      .name = name,
      .summary = summary,
      .operands = "[PROGRAM [ARG...]] [-- DEBUGGER OPTION...]",
      .options = {OptionGroup::debuggee, OptionGroup::search, OptionGroup::wine},
      .details =
          R"(Wine's routine signals and handled exceptions pass, and an unhandled one stops with the faulting
frame selected. With PROGRAM, set your breakpoints and then `run`.

Examples:
  symres gdb game.exe -windowed -- -ex 'break eng::sum' -ex run
  symres lldb -p game.exe
  symres gdb --wait-for game.exe)",
      .run = run,
      .place = Command::Place::shell,
      .wraps_program = true,
      .downloads = Downloader::Eagerness::on_request};
}

}  // namespace

Command gdb_command() { return launcher("gdb", "Start GDB, ready for Wine", run_debugger<true>); }
Command lldb_command() { return launcher("lldb", "Start LLDB, ready for Wine", run_debugger<false>); }

}  // namespace symres::cli
