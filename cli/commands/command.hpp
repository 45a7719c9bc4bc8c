#pragma once

#include "cli/options/parser.hpp"
#include "cli/options/shared_options.hpp"
#include "cli/output/exit_status.hpp"
#include "wine-support/debugger/engine.hpp"

namespace symres::cli {

// Gives a running command its operands and all that it works with.
struct Invocation {
  std::string_view name;
  std::vector<std::string> operands;
  SharedOptions& options;
  Console& console;
  wine::Workspace& workspace;
  wine::Engine* engine = nullptr;  // Null in the shell

  // Returns the debugger that the command was typed in, or null in the shell.
  [[nodiscard]] wine::Debugger* debugger() const { return engine != nullptr ? &engine->debugger() : nullptr; }
  // Opens what the options name or else, in a debugger, what that has selected. The error is for bad usage.
  [[nodiscard]] Result<wine::Target> open_target(
      wine::WantedThreads wanted = wine::WantedThreads::none) const;

  // Each of these prints the problem, and returns the exit status for it.
  [[nodiscard]] int bad_usage(std::string_view problem) const;
  [[nodiscard]] int failure(const Error& error) const;
};

// Serves as the base of every command. A command keeps the values of its own options as members, and works
// the same in the shell and in both debuggers.
class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  // Declares the options, in the order in which the help lists them.
  virtual void declare_options(OptionList& options, SharedOptions& shared) = 0;
  // Returns the exit status.
  virtual int run(const Invocation& call) = 0;
};

// Describes a command to the dispatcher, the help, the man page, the completions and the adapters.
struct CommandInfo {
  enum class Place : uint8_t { anywhere, shell, debugger };

  std::string_view name;
  std::string_view summary;
  OperandSyntax operands;
  std::string details;  // It follows the options in the help, and ends with examples
  std::unique_ptr<Command> (*make)() = nullptr;
  Place place = Place::anywhere;
  DownloadPolicy downloads = DownloadPolicy::on_need;

  [[nodiscard]] bool is_offered(bool in_debugger) const {
    return place == Place::anywhere || place == (in_debugger ? Place::debugger : Place::shell);
  }
  // Returns the command's options, only for describing them. The variables that they point at no longer
  // exist.
  [[nodiscard]] OptionList options() const;
  [[nodiscard]] std::string help() const;
};

template <typename Type>
std::unique_ptr<Command> make_command() {
  return std::make_unique<Type>();
}

std::vector<CommandInfo> all_commands();
// Returns the help that lists the commands.
std::string overall_help(bool in_debugger);
// Prints a problem with a command line, and where to read more. `command` may be empty. Returns the exit
// status.
int report_bad_usage(Console& console, std::string_view command, std::string_view problem);

}  // namespace symres::cli
