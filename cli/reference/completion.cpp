#include "cli/option_parser.hpp"
#include "cli/reference/reference.hpp"

namespace symres::cli {
namespace {

// What can stand for an option's value or a command's operands.
struct Candidates {
  enum class Kind : uint8_t { nothing, files, folders, processes, words };
  Kind kind = Kind::nothing;
  std::string words;
};

Candidates candidates_for(std::string_view placeholder) {
  using enum Candidates::Kind;
  if (placeholder == "WHEN") return {words, "auto always never"};
  if (placeholder == "DIR") return {folders};
  if (placeholder == "PID") return {processes};
  for (const std::string_view name : {"FILE", "PLACE", "PATH", "LOG", "PROGRAM"}) {
    if (contains(placeholder, name)) return {files};
  }
  std::string listed(placeholder);
  std::ranges::replace(listed, '|', ' ');
  return listed == placeholder ? Candidates() : Candidates{words, listed};
}

std::vector<Command> shell_commands() {
  std::vector<Command> commands;
  std::ranges::copy_if(all_commands(), std::back_inserter(commands),
                       [](const Command& c) { return c.is_offered(false); });
  return commands;
}

// `escaped` are the characters that need a backslash inside the quotes.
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
      R"(offer $(pgrep -i '\.exe$'))", "offer " + candidates.words};
  return replies[static_cast<size_t>(candidates.kind)];
}

std::string zsh_action(const Candidates& candidates) {
  const std::array<std::string, 5> actions = {" ", "_files", "_files -/", "_pids",
                                              "(" + candidates.words + ")"};
  return actions[static_cast<size_t>(candidates.kind)];
}

std::string fish_arguments(const Candidates& candidates) {
  const std::array<std::string, 5> arguments = {"-f", "-F", "-f -a '(__fish_complete_directories)'",
                                                "-f -a '(__fish_complete_pids)'",
                                                "-f -a " + in_quotes(candidates.words)};
  return arguments[static_cast<size_t>(candidates.kind)];
}

}  // namespace

std::string bash_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : shell_commands()) {
    names.append(" ").append(command.name);
    std::string options;
    cases += fmt::format("    {}) case $previous in\n", command.name);
    for (const OptionDescription& option : describe_options(command)) {
      options += " --" + option.name;
      if (option.value.empty()) continue;
      cases += fmt::format("      {}--{}) {} ;;\n", option.letter.empty() ? "" : "-" + option.letter + " | ",
                           option.name, bash_reply(candidates_for(option.value)));
    }
    cases += fmt::format("      *) if [[ $word == -* ]]; then offer{}; else {}; fi ;;\n      esac ;;\n",
                         options, bash_reply(candidates_for(command.operands)));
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
  for (const Command& command : shell_commands()) {
    names += "  " + in_quotes(fmt::format("{}:{}", command.name, command.summary)) + "\n";
    cases += fmt::format("  {}) _arguments -s", command.name);
    for (const OptionDescription& option : describe_options(command)) {
      const std::string spellings = option.letter.empty()
                                        ? "--" + option.name
                                        : fmt::format("{{-{},--{}}}", option.letter, option.name);
      const std::string value =
          option.value.empty() ? "" : ":value:" + zsh_action(candidates_for(option.value));
      cases += fmt::format(" \\\n    {}{}'['{}']{}'", contains(option.summary, "repeatable") ? "'*'" : "",
                           spellings, in_quotes(option.summary, "[]:"), value);
    }
    if (command.max_operands != 0)
      cases += fmt::format(" \\\n    '*:operand:{}'", zsh_action(candidates_for(command.operands)));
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
  for (const Command& command : shell_commands()) {
    script += fmt::format("complete -c symres -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          in_quotes(command.summary, "\\"));
    const std::string start =
        fmt::format("complete -c symres -n 'string match -q -- {} (commandline -opc)[2]'", command.name);
    script += fmt::format("{} {}\n", start, fish_arguments(candidates_for(command.operands)));
    for (const OptionDescription& option : describe_options(command)) {
      script += fmt::format("{}{} -l {}{} -d {}\n", start,
                            option.letter.empty() ? "" : " -s " + option.letter, option.name,
                            option.value.empty() ? "" : " -r " + fish_arguments(candidates_for(option.value)),
                            in_quotes(option.summary, "\\"));
    }
  }
  return script;
}

}  // namespace symres::cli
