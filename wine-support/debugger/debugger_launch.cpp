#include "wine-support/debugger/debugger_launch.hpp"

#include <unistd.h>

#include <filesystem>
#include <regex>

#include "core/base/child_process.hpp"

#include "core/protocol/messages.hpp"
#include "wine-support/deaths/dump_report.hpp"
#include "wine-support/debugger/dump_core.hpp"
#include "wine-support/install/installation.hpp"
#include "wine-support/install/loader.hpp"
#include "wine-support/launch/running_programs.hpp"

namespace symres::wine {
namespace {

constexpr size_t kLongestAddress = 300;

// Says what the debugger is to open.
struct Debuggee {
  std::string loader;
  std::vector<std::string> program;  // With its arguments
  std::optional<uint64_t> pid;
  bool is_held = false;  // symres has stopped it with SIGSTOP
  std::string core;
  std::optional<DumpCore> minidump;
};

Result<Debuggee> held_when_started(const std::string& program, const std::function<bool()>& keep_waiting) {
  return wait_for_process(program, keep_waiting).map([](uint64_t pid) {
    hold_for_debugger(pid, ::getpid());
    return Debuggee{.pid = pid, .is_held = true};
  });
}

Result<Debuggee> await_program(const std::string& program, Workspace& workspace) {
  workspace.diagnostics().note(fmt::format("waiting for {} to start; Ctrl-C gives up", program));
  return held_when_started(program, [] { return true; });
}

// Wine finds a program without a folder in its own folders too, and adds .exe to its name.
bool is_found_by_wine(const std::string& program, const std::string& wine, const Prefix& prefix) {
  if (base_name(program) != program) return path_exists(program + ".exe");
  std::vector<std::string> folders = builtin_folders(wine);
  std::ranges::copy(prefix.system_folders(), std::back_inserter(folders));
  folders.insert(folders.end(), {".", prefix.find("C:/windows").value_or(".")});
  const auto is_program = [&](const std::string& name) {
    return equal_ignoring_case(name, program) || equal_ignoring_case(name, program + ".exe");
  };
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return std::ranges::any_of(list_folder(folder), is_program);
  });
}

Result<Debuggee> program_to_debug(const DebuggerLaunch& wanted, Workspace& workspace) {
  const auto wine = require_wine_program(workspace.request().wine);
  if (!wine) return failure_of(wine);
  const std::string& program = wanted.program.front();
  const Prefix prefix(workspace.request().prefix);
  const std::string file = prefix.find(program).value_or(program);
  if (!path_exists(file) && !is_found_by_wine(program, *wine, prefix))
    return fail("{}: there is no such file", program);
  const auto module = workspace.modules().open(file);
  const auto loader =
      find_loader(*wine, module ? (*module)->image().architecture().machine : Machine::x86_64);
  if (loader && wanted.awaited_program.empty()) return Debuggee{loader->path, wanted.program};
  // Without a loader for the program's CPU, Wine runs it in a second process, as it does a launcher's game.
  Launch launch{.words = {*wine},
                .environment = proton_variables(*wine, prefix),
                .output = STDOUT_FILENO,
                .error = STDERR_FILENO};
  launch.words.insert(launch.words.end(), wanted.program.begin(), wanted.program.end());
  const auto child = start(launch);
  if (!child) return failure_of(child);
  if (wanted.awaited_program.empty())
    return held_when_started(program, [&] { return !wait_for_exit(*child, false); });
  // A launcher may end before its game starts.
  return await_program(wanted.awaited_program, workspace);
}

Result<Debuggee> minidump_to_debug(const std::string& path, const Target& dump, DebuggerKind debugger,
                                   Workspace& workspace) {
  const auto core = core_for_minidump(path, dump, debugger);
  if (!core) return fail("{}: {}", path, core.error().message);
  // A debugger knows only signals.
  if (const CrashReport report = report_of_dump(dump, workspace, NameStyle::demangled); report.is_fatal)
    workspace.diagnostics().note(
        std::string(trim(fmt::format("{}: crash by {}. {}", path, describe(report.cause), report.remark))));
  return Debuggee{.core = core->path(), .minidump = *core};
}

Result<Debuggee> core_to_debug(const std::string& path, const Target& core, Workspace& workspace) {
  Debuggee debuggee{.core = path};
  for (const PlacedModule& placed : core.space.modules()) {
    const PlacedModule::Description& module = placed.description();
    if (is_preloader(module.name) || (debuggee.loader.empty() && is_loader_name(module.name)))
      debuggee.loader = workspace.modules().search_path().under_sysroot(module.path);
  }
  if (!is_file(debuggee.loader)) debuggee.loader.clear();
  return debuggee;
}

Result<Debuggee> choose_debuggee(const DebuggerLaunch& launch, const Target& core, DebuggerKind debugger,
                                 Workspace& workspace) {
  if (!launch.server.empty()) return Debuggee();
  if (core.minidump() != nullptr) return minidump_to_debug(launch.core, core, debugger, workspace);
  if (!launch.process.empty())
    return find_process(launch.process).map([](uint64_t pid) { return Debuggee{.pid = pid}; });
  if (!launch.core.empty()) return core_to_debug(launch.core, core, workspace);
  return launch.program.empty() ? await_program(launch.awaited_program, workspace)
                                : program_to_debug(launch, workspace);
}

// Returns the debugger's command line. Paths are passed as arguments, never inside commands. The user's
// options come last, so that their commands run once the target is open.
std::vector<std::string> debugger_arguments(const DebuggerProgram& debugger, const std::string& load_adapter,
                                            const Debuggee& debuggee, const DebuggerLaunch& launch) {
  std::vector<std::string> words;
  const auto add = [&](std::string_view option, const std::string& value) {
    words.insert(words.end(), {std::string(option), value});
  };
  add(debugger.run_early, load_adapter);
  add(debugger.run_early, fmt::format("{} stop-at {}", debugger.set,
                                      launch.stops_at_first_chance ? "first-chance" : "unhandled"));
  if (debugger.kind == DebuggerKind::gdb) add(debugger.run_early, "set breakpoint pending on");
  if (debuggee.pid) add("-p", std::to_string(*debuggee.pid));
  // Attaching leaves a second SIGSTOP pending, which this discards before the user goes on.
  if (debuggee.is_held) add(debugger.run, fmt::format("{} kill -CONT {}", debugger.shell, *debuggee.pid));
  if (const auto& core = debuggee.minidump; core && core->dump_descriptor) {
    add(debugger.run, fmt::format("symres open-core {} {}", core->descriptor, *core->dump_descriptor));
  } else if (!debuggee.core.empty()) {
    add("-c", debuggee.core);
  }
  if (debuggee.program.empty() && !debuggee.loader.empty()) add(debugger.program_file, debuggee.loader);
  // The engine copies each of the target's files once, where GDB would copy them for every session.
  if (!launch.server.empty() && debugger.kind == DebuggerKind::gdb) {
    for (const char* packet : {"pid-to-exec-file", "library-info-svr4"})
      add(debugger.run_early, fmt::format("set remote {}-packet off", packet));
  }
  if (!launch.server.empty() && launch.process.empty()) {
    add(debugger.run, fmt::format("{} {}", debugger.connect, launch.server));
  } else if (!launch.server.empty()) {
    add(debugger.run, "target extended-remote " + launch.server);
    add(debugger.run, "attach " + launch.process);
  }
  // GDB tells the adapter of an attach. Neither debugger tells it of a core.
  if (!debuggee.core.empty() || !launch.server.empty() ||
      (debuggee.pid && debugger.kind == DebuggerKind::lldb))
    add(debugger.run, "symres load");
  if (debuggee.minidump) add(debugger.run, std::string(debugger.show_frame));
  words.insert(words.end(), launch.debugger_options.begin(), launch.debugger_options.end());
  if (debuggee.program.empty()) return words;
  add(debugger.program_arguments, debuggee.loader);
  // GDB's adapter has a wrapper put the program first. LLDB's does it only after the user has replaced the
  // arguments.
  if (debugger.kind == DebuggerKind::lldb) words.push_back(environment(protocol::kProgramVariable));
  words.insert(words.end(), debuggee.program.begin() + 1, debuggee.program.end());
  return words;
}

// Puts the request into the environment, where the engine that the debugger starts will find it.
void export_search_request(const SearchRequest& request) {
  std::vector<std::string> places = request.symbols;
  for (std::string& place : places) place = real_path(place);
  places.push_back(environment("SYMRES_SYMBOLS"));
  if (!request.symbols.empty()) ::setenv("SYMRES_SYMBOLS", join(places, ";").c_str(), 1);
  if (const auto wine = request.wine.empty() ? std::nullopt : find_wine_program(request.wine))
    ::setenv("WINE", std::filesystem::absolute(*wine).c_str(), 1);
  if (!request.sysroot.empty()) ::setenv("SYMRES_SYSROOT", real_path(request.sysroot).c_str(), 1);
  if (request.offline) ::setenv("SYMRES_OFFLINE", "on", 1);
  if (!request.prefix.empty()) ::setenv("WINEPREFIX", Prefix(request.prefix).folder().c_str(), 1);
}

}  // namespace

Result<void> check_server_address(const std::string& text) {
  static const std::regex kAddress(R"((\w[-\w.]*|\[[:.%\w]+\]):\d{1,5})");
  if (text.size() <= kLongestAddress && std::regex_match(text, kAddress)) return {};
  return fail("'{}' is not HOST:PORT", text);
}

void exec_debugger(const DebuggerProgram& debugger, const DebuggerLaunch& launch, Workspace& workspace) {
  const Warn& report = workspace.diagnostics().error;
  export_search_request(workspace.request());
  const auto program = debugger.find();
  if (!program)
    return report(
        fmt::format("{} was not found; install it, or name it with ${}", debugger.name, debugger.variable));
  const auto load_adapter = debugger.adapter_load_command();
  if (!load_adapter) return report(load_adapter.error().message);
  const Target core = open_target({.dump = launch.core}, workspace, WantedThreads::all);
  if (core.failure) return;
  const auto debuggee = choose_debuggee(launch, core, debugger.kind, workspace);
  if (!debuggee) return report(debuggee.error().message);
  // Wine reads a relative path only from the folder in which it starts, and the debugger may change that.
  const std::string windows_program = debuggee->program.empty() ? "" : debuggee->program.front();
  const std::string lasting =
      is_file(windows_program) ? std::filesystem::absolute(windows_program).string() : windows_program;
  ::setenv(protocol::kProgramVariable, lasting.c_str(), 1);
  std::vector<std::string> words = debugger_arguments(debugger, *load_adapter, *debuggee, launch);
  words.insert(words.begin(), *program);
  report(exec_program(std::move(words)).message);
}

}  // namespace symres::wine
