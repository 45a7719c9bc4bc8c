#include "cli/commands/command.hpp"
#include "cli/docgen/candidates.hpp"
#include "cli/docgen/generators.hpp"

namespace symres::cli {
namespace {

std::vector<CommandInfo> shell_commands() {
  std::vector<CommandInfo> commands;
  std::ranges::copy_if(all_commands(), std::back_inserter(commands),
                       [](const CommandInfo& c) { return c.is_offered(false); });
  return commands;
}

// Quotes text for a shell. `escaped` lists the characters that need a backslash inside the quotes.
std::string in_quotes(std::string_view text, std::string_view escaped = "") {
  std::string quoted = "'";
  for (const char c : text) {
    if (escaped.find(c) != std::string_view::npos) quoted += '\\';
    c == '\'' ? quoted += R"('\'')" : quoted += c;
  }
  return quoted + "'";
}

std::string bash_reply(const Candidates& candidates) {
  const std::array<std::string, 5> replies = {
      "compopt +o default", ":",
      R"(compopt -o filenames +o default; mapfile -t COMPREPLY < <(compgen -d -- "$word"))",
      R"(offer $(pgrep -i '\.exe$'))", "offer " + join(candidates.words, " ")};
  return replies[static_cast<size_t>(candidates.kind)];
}

std::string zsh_action(const Candidates& candidates) {
  const std::array<std::string, 5> actions = {" ", "_files", "_files -/", "_pids",
                                              "(" + join(candidates.words, " ") + ")"};
  return actions[static_cast<size_t>(candidates.kind)];
}

std::string fish_arguments(const Candidates& candidates) {
  const std::array<std::string, 5> arguments = {"-f", "-F", "-f -a '(__fish_complete_directories)'",
                                                "-f -a '(__fish_complete_pids)'",
                                                "-f -a " + in_quotes(join(candidates.words, " "))};
  return arguments[static_cast<size_t>(candidates.kind)];
}

}  // namespace

std::string bash_completion() {
  std::string names;
  std::string cases;
  for (const CommandInfo& command : shell_commands()) {
    names.append(" ").append(command.name);
    std::string options;
    cases += fmt::format("    {}) case $previous in\n", command.name);
    for (const OptionList list = command.options(); const Option& option : list.options()) {
      options += " --" + option.name;
      if (option.value_name.empty()) continue;
      cases += fmt::format("      {}--{}) {} ;;\n", option.letter.empty() ? "" : "-" + option.letter + " | ",
                           option.name, bash_reply(candidates_for(option)));
    }
    cases += fmt::format("      *) if [[ $word == -* ]]; then offer{}; else {}; fi ;;\n      esac ;;\n",
                         options, bash_reply(candidates_for(command.operands.usage)));
  }
  std::string script = fmt::format(R"(# Completion of symres for bash
_symres_offer() {{
  compopt +o default
  mapfile -t COMPREPLY < <(compgen -W "$*" -- "$word")
}}

_symres() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  COMPREPLY=()
  if [[ $COMP_CWORD == 1 || $previous == help ]]; then
    offer{} help --help --version
    return
  fi
  case ${{COMP_WORDS[1]}} in
{}  esac
}}
complete -o default -F _symres symres
)",
                                   names, cases);
  for (size_t at = script.find(" offer "); at != std::string::npos; at = script.find(" offer ", at))
    script.insert(++at, "_symres_");
  return script;
}

std::string zsh_completion() {
  std::string names;
  std::string cases;
  for (const CommandInfo& command : shell_commands()) {
    names += "  " + in_quotes(fmt::format("{}:{}", command.name, command.summary)) + "\n";
    cases += fmt::format("  {}) _arguments -s", command.name);
    for (const OptionList list = command.options(); const Option& option : list.options()) {
      const std::string spellings = option.letter.empty()
                                        ? "--" + option.name
                                        : fmt::format("{{-{},--{}}}", option.letter, option.name);
      const std::string value =
          option.value_name.empty() ? "" : ":value:" + zsh_action(candidates_for(option));
      cases += fmt::format(" \\\n    {}{}'['{}']{}'", contains(option.summary, "repeatable") ? "'*'" : "",
                           spellings, in_quotes(option.summary, "[]:"), value);
    }
    if (command.operands.max != 0)
      cases += fmt::format(" \\\n    '*:operand:{}'", zsh_action(candidates_for(command.operands.usage)));
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef symres
local -a subcommands=(
{})
if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
  _describe command subcommands
  return
fi
shift words
(( CURRENT-- ))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish_completion() {
  std::string script =
      "# Completion of symres for fish\ncomplete -c symres -f\n"
      "complete -c symres -n __fish_use_subcommand -l version -d 'Print the version'\n";
  for (const CommandInfo& command : shell_commands()) {
    script += fmt::format("complete -c symres -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          in_quotes(command.summary, "\\"));
    const std::string start =
        fmt::format("complete -c symres -n 'string match -q -- {} (commandline -opc)[2]'", command.name);
    script += fmt::format("{} {}\n", start, fish_arguments(candidates_for(command.operands.usage)));
    for (const OptionList list = command.options(); const Option& option : list.options()) {
      script += fmt::format("{}{} -l {}{} -d {}\n", start,
                            option.letter.empty() ? "" : " -s " + option.letter, option.name,
                            option.value_name.empty() ? "" : " -r " + fish_arguments(candidates_for(option)),
                            in_quotes(option.summary, "\\"));
    }
  }
  return script;
}

}  // namespace symres::cli
