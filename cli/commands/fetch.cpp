#include "cli/command.hpp"
#include "cli/output/module_table.hpp"
#include "cli/target.hpp"

namespace symres::cli {
namespace {

// The modules of the process that are named, or all if none is, and the files that are named.
std::vector<const PlacedModule*> chosen_in(const Target& target, const Options& options,
                                           const std::vector<std::string>& names) {
  std::vector<const PlacedModule*> chosen;
  for (const std::string& name : names)
    std::ranges::copy(target.space.named(name), std::back_inserter(chosen));
  const std::deque<PlacedModule>& all = target.space.modules();
  const size_t files = std::min(options.executables.size(), all.size());
  for (size_t i = options.operands.empty() || !target.process ? 0 : all.size() - files; i < all.size(); ++i)
    chosen.push_back(&all[i]);
  return chosen;
}

int run_fetch(const Options& given, Session& session) {
  Options options = given;
  std::vector<std::string> names;
  const bool has_process = !given.process.empty() || !given.core.empty() || session.debugger() != nullptr;
  for (const std::string& operand : given.operands)
    (has_process && !path_exists(operand) ? names : options.executables).push_back(operand);
  if (!options.names_target() && session.debugger() == nullptr)
    return bad_usage(session, "fetch", "expected FILE..., -p PID or -c CORE");
  if (!session.modules().search_path().has_servers())
    session.console().warn(
        "no server is named; name one with -s srv*URL, -s microsoft, -s proton or DEBUGINFOD_URLS");

  // Images that are missing come first, since they say which debug files are wanted.
  Downloader& downloader = session.downloader();
  Target target = *open_target(options, session);
  const uint64_t before = downloader.arrivals();
  downloader.download_together([&] {
    for (const PlacedModule* module : chosen_in(target, options, names)) module->open();
  });
  if (downloader.arrivals() != before) target = *open_target(options, session);
  const std::vector<const PlacedModule*> chosen = chosen_in(target, options, names);
  download_debug_files(chosen, downloader);
  print_modules(chosen, options.json, session.console());

  int status = target.failure || downloader.has_failures() ? kUnusableInput : kSuccess;
  for (const std::string& name : names) {
    if (!target.space.named(name).empty()) continue;
    session.console().error(name + ": there is no such file or module");
    status = kUnusableInput;
  }
  return status;
}

}  // namespace

Command fetch_command() {
  return {
      .name = "fetch",
      .summary = "Download symbols ahead of time",
      .operands = "[FILE...]",
      .options = {OptionGroup::target, OptionGroup::search, OptionGroup::wine, OptionGroup::output},
      .details = R"(With a process or a dump, FILE can be a module's name, and none means all of them. It asks
again for what a server lacked before, and replaces a download that is damaged. It exits with 1 if
a server fails or sends the wrong thing; a file that no server has is no error.

Examples:
  symres fetch -s 'srv*https://symbols.example.com' game.exe *.dll
  symres fetch -c crash.dmp -s proton -s microsoft
  (gdb) symres fetch eng.dll)",
      .run = run_fetch,
      .downloads = Downloader::Eagerness::insistent};
}

}  // namespace symres::cli
