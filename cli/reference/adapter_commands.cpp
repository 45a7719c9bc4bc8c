#include "cli/dispatch.hpp"
#include "cli/option_parser.hpp"
#include "cli/reference/reference.hpp"
#include "cli/settings.hpp"
#include "protocol/channel.hpp"

namespace symres::cli {

std::string adapter_commands() {
  std::string bytes = protocol::encode({overall_help(true)});
  for (const Command& command : all_commands()) {
    if (!command.is_offered(true)) continue;
    std::vector<std::string> options;
    for (const OptionDescription& option : describe_options(command)) options.push_back("--" + option.name);
    bytes += protocol::encode({"command", std::string(command.name), std::string(command.summary),
                               help_for(command), join(options, " ")});
  }
  for (const auto& [name, choices, summary] : kSettings)
    bytes += protocol::encode({"setting", std::string(name), std::string(summary), std::string(choices)});
  return bytes;
}

}  // namespace symres::cli
