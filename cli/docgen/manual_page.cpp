#include "cli/commands/command.hpp"
#include "cli/docgen/generators.hpp"
#include "wine-support/debugger/settings.hpp"

namespace symres::cli {
namespace {

constexpr std::string_view kManualStart = ".TH SYMRES 1 \"\" \"symres " SYMRES_VERSION R"roff("
.SH NAME
symres \- names, lines and stacks for Windows and Unix code under Wine
.SH SYNOPSIS
.B symres
.I COMMAND
.RI [ OPTION ...]
.RI [ OPERAND ...]
.br
.B symres \-\-version
.SH DESCRIPTION
symres names the code of PE and ELF modules, from DWARF, a PDB, a Breakpad file or the module alone.
It gives a name only where it can prove one.
The commands are the same in the shell, in GDB and in LLDB.
.SH COMMANDS
)roff";

constexpr std::string_view kManualEnd = R"roff(.SH ENVIRONMENT
.TP
.BR SYMRES_SYMBOLS ", " _NT_SYMBOL_PATH ", " DEBUGINFOD_URLS
More places to search. No server is asked unless it is named.
.TP
.BR SYMRES_CACHE ", " SYMRES_CACHE_SIZE
The cache's folder and its limit.
.TP
.BR SYMRES_OFFLINE ", " SYMRES_NETWORK_TIMEOUT
Keep off the network; seconds to wait for a silent server.
.TP
.BR SYMRES_GDB ", " SYMRES_LLDB ", " WINE ", " WINEPREFIX
The debuggers, the Wine and the prefix to use.
.TP
.B SYMRES_TIMEOUT
Seconds that a command in a debugger may go without progress.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.IR ~/.config/symres/config ", " ~/.cache/symres
The configuration, and what can be made again.
.TP
.IR PREFIX/libexec/symres/addr2line ", " llvm\-symbolizer
Replacements for addr2line and llvm-symbolizer, for tools that run them by name.
.TP
.I PREFIX/share/doc/symres
The whole manual.
.SH EXIT STATUS
0 if the job ran; an unknown address is an answer.
1 if a file or process cannot be used, or an address is malformed.
2 for bad usage.
.B symres run
exits as the program did.
.SH SEE ALSO
.BR gdb (1),
.BR lldb (1),
.BR perf (1),
.BR wine (1)
)roff";

std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char c : text) {
    const size_t special = std::string_view("\\-'`").find(c);
    line += special == std::string_view::npos ? std::string(1, c)
                                              : std::array{"\\e", "\\-", "\\(aq", "\\(ga"}[special];
  }
  return line + "\n";
}

std::string spelling_of(const Option& option) {
  return fmt::format("{}--{}{}", option.letter.empty() ? "" : "-" + option.letter + ", ", option.name,
                     option.value_name.empty() ? "" : " " + option.value_name);
}

}  // namespace

std::string manual_page() {
  std::string page(kManualStart);
  std::map<std::string, Option> all_options;
  for (const CommandInfo& command : all_commands()) {
    page += ".SS " + roff_line(trim(fmt::format("symres {} {}", command.name, command.operands.usage)));
    page += roff_line(std::string(command.summary) + ".");
    const std::string_view details = command.details;
    const size_t examples = details.find("Examples:\n");
    for (const std::string_view line : split(details.substr(0, examples), "\n")) page += roff_line(line);
    std::vector<std::string> names;
    for (const OptionList list = command.options(); const Option& option : list.options()) {
      all_options.emplace(option.name, option);
      if (option.name != "help") names.push_back("--" + option.name);
    }
    page += ".PP\n.na\n.nh\n" + roff_line("Options: " + join(names, ", ")) + ".hy\n.ad\n.PP\n.EX\n";
    for (const std::string_view line : split(details.substr(details.find('\n', examples)), "\n"))
      page += roff_line(line);
    page += ".EE\n";
  }
  page += ".SH OPTIONS\n";
  for (const auto& [name, option] : all_options)
    page += ".TP\n.B " + roff_line(spelling_of(option)) + roff_line(option.summary);
  page +=
      ".SH DEBUGGER SETTINGS\nIn GDB,\n.BI \"set symres \" \"NAME VALUE\" ;\nin LLDB,\n.BI \"symres set \" "
      "\"NAME VALUE\" .\n";
  for (const auto& [name, summary, choices] : wine::describe_settings()) {
    page += ".TP\n.B " + roff_line(name) +
            roff_line(choices.empty()
                          ? summary
                          : fmt::format("{} ({}; the first is the default)", summary, join(choices, " ")));
  }
  return page.append(kManualEnd);
}

}  // namespace symres::cli
