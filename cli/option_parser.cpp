#include "cli/option_parser.hpp"

// This is the one file that includes CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace symres::cli {
namespace {

std::string value_name_of(const CLI::Option& option) {
  return option.get_type_size() == 0 ? ""
                                     : option.get_type_name().substr(0, option.get_type_name().find(':'));
}

class HelpFormatter final : public CLI::Formatter {
 public:
  explicit HelpFormatter(const Command& command) : command_(command) { column_width(26); }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return fmt::format("\nUsage: symres {} [OPTION...] {}\n", command_.name, command_.operands);
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() == 0 ? "" : " " + value_name_of(*option);
  }

 private:
  const Command& command_;
};

// Returns -p.
CLI::Option* add_process_options(CLI::App& app, Options& options) {
  auto* pid = app.add_option("-p,--pid", options.process, "A live process, by its id or as game.exe")
                  ->type_name("PID");
  app.add_option("-c,--core", options.core, "An ELF core dump or a minidump")
      ->type_name("FILE")
      ->excludes(pid);
  return pid;
}

void add_target_options(CLI::App& app, Options& options) {
  app.add_option("-e,--exe", options.executables, "A module, at its preferred base unless given; repeatable")
      ->type_name("FILE[@BASE]")
      ->allow_extra_args(false);
  const auto check = [](const std::string& text) {
    return parse_decimal(text) || to_lower(text).ends_with(".exe")
               ? ""
               : fmt::format("'{}' is not a process id", text);
  };
  add_process_options(app, options)->check(check);
}

void add_debuggee_options(CLI::App& app, Options& options) {
  add_process_options(app, options);
  app.get_option("--core")->description("An ELF core dump");
  app.add_option("--wait-for", options.wait_for, "Attach to this program as soon as it starts")
      ->type_name("NAME");
  app.add_flag("--first-chance", options.first_chance,
               "Stop at every exception, not only at an unhandled one");
}

void add_stack_options(CLI::App& app, Options& options) {
  auto* all = app.add_flag("-a,--all", options.all, "Every thread; those with the same stack are grouped");
  app.add_option("-t,--thread", options.thread, "One thread: its Linux id, or its Windows id with 0x")
      ->type_name("ID")
      ->excludes(all);
  app.add_flag("--scan", options.scan, "Go on past a missing module or a damaged frame, by guessing");
  app.add_flag("--no-fold", options.no_fold, "Show every frame of a recursion");
}

void add_search_options(CLI::App& app, Options& options) {
  app.add_option("-s,--symbols", options.symbols,
                 "A file, folder, symbol store or srv*URL to search for images and debug files; repeatable")
      ->type_name("PLACE")
      ->allow_extra_args(false);
  app.add_option("--sysroot", options.sysroot, "The root for the target's Unix paths")->type_name("DIR");
  app.add_option("--prefix", options.prefix, "The Wine prefix; default $WINEPREFIX, then ~/.wine")
      ->type_name("DIR");
  app.add_flag("--offline", options.offline, "Never use the network");
}

void add_perf_map_options(CLI::App& app, Options& options) {
  app.add_option("-p,--pid", options.process, "A live process, by its id or as game.exe")->type_name("PID");
  app.add_flag("--follow", options.follow, "Keep the map current until the process ends");
  app.add_flag("--no-demangle", options.no_demangle, "Write names as the linker saw them");
}

void add_group(CLI::App& app, OptionGroup group, Options& options) {
  switch (group) {
    case OptionGroup::target:
      add_target_options(app, options);
      break;
    case OptionGroup::debuggee:
      add_debuggee_options(app, options);
      break;
    case OptionGroup::search:
      add_search_options(app, options);
      break;
    case OptionGroup::output:
      app.add_flag("--json", options.json, "Print one JSON object per line");
      app.add_flag("--no-demangle", options.no_demangle, "Print names as the linker saw them");
      app.add_option("--color", options.color, "auto, always or never")
          ->type_name("WHEN")
          ->check(CLI::IsMember({"auto", "always", "never"}));
      app.add_flag("-v,--verbose", options.verbose,
                   "Show whole paths, every alias, where answers came from and every place tried");
      break;
    case OptionGroup::addresses:
      app.add_flag("--file-offset", options.file_offset,
                   "Addresses are offsets into the one -e module's file")
          ->excludes(app.add_flag("--rva", options.rva, "Addresses are offsets into the one -e module"));
      app.add_flag("--return-address", options.return_address,
                   "Look up the call, not the instruction after it");
      app.add_flag("--brief", options.brief, "One line per address, without the address");
      break;
    case OptionGroup::stacks:
      add_stack_options(app, options);
      break;
    case OptionGroup::summary:
      app.add_flag("--folded", options.folded, "Print the stacks of `perf script` for flame-graph tools")
          ->excludes(app.add_flag("--summary", options.summary, "Print only the summary of each crash"));
      break;
    case OptionGroup::kernel:
      app.add_option("--kallsyms", options.kallsyms, "/proc/kallsyms, or a copy of it")->type_name("FILE");
      app.add_option("--vmlinux", options.vmlinux, "The kernel's own ELF file, for lines")->type_name("FILE");
      break;
    case OptionGroup::perf_map:
      add_perf_map_options(app, options);
      break;
    case OptionGroup::wine:
      app.add_option("--wine", options.wine,
                     "The `wine` program, or Proton's folder; default $WINE, then wine")
          ->type_name("PATH");
      app.add_option("--steam-app", options.steam_app, "Use this Steam game's folder, prefix and Proton")
          ->type_name("ID");
      break;
    case OptionGroup::setup:
      app.add_flag("--remove", options.remove, "Take the adapter out of the init file again")
          ->excludes(app.add_flag("--print", options.print,
                                  "Only print the debugger command that loads the adapter"));
      break;
  }
}

std::unique_ptr<CLI::App> make_parser(const Command& command, Options& options) {
  auto app = std::make_unique<CLI::App>(std::string(command.summary) + ".");
  app->formatter(std::make_shared<HelpFormatter>(command));
  app->footer(std::string(command.details));
  app->set_help_flag("-h,--help", "Print this help");
  // Operands are taken as they stand: CLI11 would split one that looks like [a,b].
  app->allow_extras()->prefix_command(command.wraps_program);
  for (const OptionGroup group : command.options) add_group(*app, group, options);
  return app;
}

}  // namespace

Result<std::optional<Options>> parse_options(const Command& command, std::span<const std::string> words) {
  Options options;
  if (std::ranges::count(command.options, OptionGroup::debuggee) != 0) {
    const auto mark = std::ranges::find(words, "--");
    if (mark != words.end()) options.debugger_options.assign(mark + 1, words.end());
    words = {words.begin(), mark};
  }
  const auto parser = make_parser(command, options);
  try {
    parser->parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return fail("{}", error.what());
  }

  bool options_ended = false;
  for (const std::string& word : parser->remaining()) {
    if (word == "--" && !std::exchange(options_ended, true)) continue;
    if (!options_ended && word.size() > 1 && word.starts_with('-'))
      return fail("there is no option {}", word);
    options.operands.push_back(word);
    options_ended |= command.wraps_program;
  }
  if (options.operands.size() < command.min_operands) return fail("expected {}", command.operands);
  if (options.operands.size() > command.max_operands)
    return fail("did not expect '{}'", options.operands[command.max_operands]);
  return options;
}

std::string help_for(const Command& command) {
  Options unused;
  return make_parser(command, unused)->help();
}

std::vector<OptionDescription> describe_options(const Command& command) {
  Options unused;
  const auto parser = make_parser(command, unused);
  std::vector<OptionDescription> options;
  for (const CLI::Option* option : parser->get_options()) {
    options.push_back({option->get_snames().empty() ? "" : option->get_snames().front(),
                       option->get_lnames().front(), value_name_of(*option), option->get_description()});
  }
  return options;
}

}  // namespace symres::cli
