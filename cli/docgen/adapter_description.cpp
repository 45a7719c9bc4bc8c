#include "cli/commands/command.hpp"
#include "cli/docgen/candidates.hpp"
#include "cli/docgen/generators.hpp"
#include "wine-support/install/installation.hpp"

namespace symres::cli {

std::string adapter_description() {
  protocol::AdapterDescription description{.help = overall_help(true),
                                           .settings = wine::describe_settings(),
                                           .wine_file_patterns = wine::wine_file_patterns(),
                                           .register_names = wine::wanted_register_names()};
  for (const CommandInfo& command : all_commands()) {
    if (!command.is_offered(true)) continue;
    protocol::CommandDescription described{.name = std::string(command.name),
                                           .summary = std::string(command.summary),
                                           .help = command.help(),
                                           .operand_words = candidates_for(command.operands.usage).words,
                                           .takes_expressions = command.operands.takes_expressions};
    for (const OptionList list = command.options(); const Option& option : list.options()) {
      described.options.push_back("--" + option.name);
      const Candidates::Kind kind = candidates_for(option).kind;
      if (kind != Candidates::Kind::files && kind != Candidates::Kind::folders) continue;
      described.path_options.push_back("--" + option.name);
      if (!option.letter.empty()) described.path_options.push_back("-" + option.letter);
    }
    description.commands.push_back(std::move(described));
  }
  return protocol::encode(protocol::to_message(description));
}

}  // namespace symres::cli
