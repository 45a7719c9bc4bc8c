#include "cli/commands/table.hpp"
#include "cli/output/module_info.hpp"
#include "core/elf/notes.hpp"

namespace symres::cli {
namespace {

Result<std::shared_ptr<Module>> find_module(const std::string& name, const AddressSpace& loaded,
                                            ModuleCache& modules) {
  const auto named = path_exists(name) ? std::vector<const PlacedModule*>() : loaded.named(name);
  if (named.empty()) return modules.open(name);
  const PlacedModule::Opening& opened = named.front()->open();
  if (!opened) return fail("{}", opened.error().detail);
  return opened->module;
}

Result<std::string> describe_file(const std::string& name, const AddressSpace& loaded,
                                  const Invocation& call) {
  const OutputStyle& style = call.options.output;
  const auto module = find_module(name, loaded, call.workspace.modules());
  if (module) return style.json ? module_info_json(**module) : module_info_text(**module, style.verbose);
  const Identity identity = elf::identity_of_raw_notes(Blob::map(name).value_or(Blob()).bytes());
  if (!identity.build_id.empty()) return notes_info(name, identity, style.json);
  return fail("{}: {}", name, module.error().message);
}

class InfoCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override { shared.declare_usual(options); }

  int run(const Invocation& call) override {
    const std::vector<std::string>& names = call.operands.empty() ? call.options.target.files : call.operands;
    if (names.empty()) return call.bad_usage("expected FILE...");
    const bool is_debugging = call.debugger() != nullptr && call.debugger()->has_target();
    const wine::Target target =
        call.options.target.names_process() || is_debugging ? *call.open_target() : wine::Target();
    int status = target.failure ? kUnusableInput : kSuccess;
    for (const std::string& name : names) {
      if (&name != names.data() && !call.options.output.json) call.console.print("\n");
      const auto text = describe_file(name, target.space, call);
      if (text) call.console.print(*text);
      if (!text) status = call.failure(text.error());
    }
    return status;
  }
};

}  // namespace

CommandInfo info_command() {
  return {.name = "info",
          .summary = "A file's identity, image base, symbol sources, and every place searched",
          .operands = {.usage = "FILE..."},
          .details = R"(With a process, FILE can be the name of one of its modules.

Examples:
  symres info eng.dll
  symres info -s build/pdbs eng.dll
  (gdb) symres info ntdll)",
          .make = make_command<InfoCommand>};
}

}  // namespace symres::cli
