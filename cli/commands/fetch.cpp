#include <tuple>
#include "cli/commands/table.hpp"
#include "cli/output/module_table.hpp"

namespace symres::cli {
namespace {

// Returns the process's modules that are named, or all of them if none is, and the files that are named.
std::vector<const PlacedModule*> modules_to_fetch(const wine::Target& target,
                                                  const std::vector<std::string>& names,
                                                  const Invocation& call) {
  std::vector<const PlacedModule*> chosen;
  for (const std::string& name : names)
    std::ranges::copy(target.space.named(name), std::back_inserter(chosen));
  const std::deque<PlacedModule>& all = target.space.modules();
  const size_t files = std::min(call.options.target.files.size(), all.size());
  for (size_t i = call.operands.empty() || !target.process ? 0 : all.size() - files; i < all.size(); ++i)
    chosen.push_back(&all[i]);
  return chosen;
}

class FetchCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override { shared.declare_usual(options); }

  int run(const Invocation& call) override {
    wine::TargetRequest& request = call.options.target;
    std::vector<std::string> names;
    const bool has_process = request.names_process() || call.debugger() != nullptr;
    for (const std::string& operand : call.operands)
      (has_process && !path_exists(operand) ? names : request.files).push_back(operand);
    if (request.empty() && call.debugger() == nullptr)
      return call.bad_usage("expected FILE..., -p PID or -c CORE");
    if (!call.workspace.modules().search_path().has_servers())
      call.console.warn(
          "no server is configured; pass one with -s srv*URL, -s microsoft, -s proton or DEBUGINFOD_URLS");

    // Images that are missing come first, since they say which debug files are wanted.
    Downloader& downloader = call.workspace.downloader();
    wine::Target target = *call.open_target();
    const uint64_t before = downloader.download_count();
    downloader.download_all(downloader.collect_requests([&] {
      for (const PlacedModule* module : modules_to_fetch(target, names, call)) std::ignore = module->open();
    }));
    if (downloader.download_count() != before) target = *call.open_target();
    const std::vector<const PlacedModule*> chosen = modules_to_fetch(target, names, call);
    download_debug_files(chosen, downloader);
    print_modules(chosen, call.options.output.json, call.console);

    int status = target.failure || downloader.has_failures() ? kUnusableInput : kSuccess;
    for (const std::string& name : names) {
      if (target.space.named(name).empty())
        status = call.failure({name + ": there is no such file or module"});
    }
    return status;
  }
};

}  // namespace

CommandInfo fetch_command() {
  return {
      .name = "fetch",
      .summary = "Download symbols ahead of time",
      .operands = {.usage = "[FILE...]"},
      .details = R"(With a process or a dump, FILE can be a module's name, and none means all of them. It asks
again for what a server lacked before, and replaces a download that is damaged. It exits with 1 if
a server fails or sends the wrong thing; a file that no server has is no error.

Examples:
  symres fetch -s 'srv*https://symbols.example.com' game.exe *.dll
  symres fetch -c crash.dmp -s proton -s microsoft
  (gdb) symres fetch eng.dll)",
      .make = make_command<FetchCommand>,
      .downloads = DownloadPolicy::retry_misses};
}

}  // namespace symres::cli
