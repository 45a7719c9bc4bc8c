#include "cli/commands/table.hpp"
#include "wine-support/launch/init_file.hpp"

namespace symres::cli {
namespace {

class SetupCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& /*shared*/) override {
    options.flag("--print", print_, "Only print the debugger command that loads the adapter");
    options.flag("--remove", remove_, "Take the adapter out of the init file again").excludes = "print";
  }

  int run(const Invocation& call) override {
    const std::string& name = call.operands.front();
    if (name != wine::kGdb.name && name != wine::kLldb.name) return call.bad_usage("expected gdb or lldb");
    const wine::DebuggerProgram& debugger = name == wine::kGdb.name ? wine::kGdb : wine::kLldb;
    const auto message = remove_ ? remove(debugger) : add(debugger);
    if (!message) return call.failure(message.error());
    call.console.print(printable(*message) + "\n");
    return kSuccess;
  }

 private:
  // These two return what to tell the user.
  [[nodiscard]] Result<std::string> add(const wine::DebuggerProgram& debugger) const {
    auto command = debugger.adapter_load_command();
    if (!command || print_) return command;
    return wine::add_to_init_file(debugger, *command).map([&](const wine::InitFileChange& change) {
      return change.changed_files.empty() ? change.file_in_use + " loads symres already."
                                          : fmt::format("Added to {}: {}", change.file_in_use, *command);
    });
  }

  static Result<std::string> remove(const wine::DebuggerProgram& debugger) {
    return wine::remove_from_init_files(debugger).map([](const wine::InitFileChange& change) {
      return change.changed_files.empty()
                 ? change.file_in_use + " does not load symres."
                 : fmt::format("Removed symres from {}.", join(change.changed_files, " and "));
    });
  }

  bool print_ = false;
  bool remove_ = false;
};

}  // namespace

CommandInfo setup_command() {
  return {.name = "setup",
          .summary = "Add the symres command to GDB's or LLDB's init file",
          .operands = {.usage = "gdb|lldb", .min = 1, .max = 1},
          .details = R"help(Run it again after moving the installation.

Examples:
  symres setup gdb
  symres setup --remove lldb
  gdb -ex "$(symres setup --print gdb)" -p 4242)help",
          .make = make_command<SetupCommand>};
}

}  // namespace symres::cli
