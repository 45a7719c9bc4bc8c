#include <dlfcn.h>
#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBCommandReturnObject.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <mutex>
#include <sstream>

#include "plugin-lldb/engine_process.hpp"
#include "plugin-lldb/questions.hpp"

namespace symres::plugin {
namespace {

// The plugin is ROOT/lib/symres/symres-lldb.so.
std::filesystem::path installation_root() {
  static const int kAnchor = 0;
  Dl_info self = {};
  ::dladdr(&kAnchor, &self);
  std::error_code ignored;
  return std::filesystem::weakly_canonical(self.dli_fname, ignored).parent_path().parent_path().parent_path();
}

bool writes_to_terminal(lldb::SBDebugger& debugger) {
  return debugger.GetUseColor() && debugger.GetOutputFileHandle() != nullptr &&
         ::isatty(::fileno(debugger.GetOutputFileHandle())) != 0;
}

struct SharedEngine {
  explicit SharedEngine(const std::string& program) : process(program) {}

  std::mutex in_use;
  EngineProcess process;
};

// Forwards one subcommand to the engine.
class ForwardedCommand final : public lldb::SBCommandPluginInterface {
 public:
  ForwardedCommand(std::string name, std::shared_ptr<SharedEngine> engine)
      : name_(std::move(name)), engine_(std::move(engine)) {}

  bool DoExecute(lldb::SBDebugger debugger, char** words, lldb::SBCommandReturnObject& result) override {
    // An expression can run into a breakpoint whose commands call us again.
    const std::unique_lock lock(engine_->in_use, std::try_to_lock);
    if (!lock) {
      result.SetError("symres is busy with another command");
      return false;
    }
    std::error_code ignored;
    protocol::Message request = {"run", std::filesystem::current_path(ignored),
                                 writes_to_terminal(debugger) ? "1" : "0", name_};
    for (char** word = words; word != nullptr && *word != nullptr; ++word) request.emplace_back(*word);

    std::string output;
    std::string complaints;
    lldb::SBCommandInterpreter interpreter = debugger.GetCommandInterpreter();
    const bool succeeded = engine_->process.run(
        request,
        {.print = [&](const std::string& text) { output += text; },
         .complain = [&](const std::string& text) { complaints += text; },
         .answer = [&](const protocol::Message& question) { return answer_question(debugger, question); },
         .is_interrupted = [&] { return interpreter.WasInterrupted(); }});
    report(std::move(output), complaints, succeeded, result);
    return succeeded;
  }

 private:
  // LLDB takes C strings, and puts its own "error: " or "warning: " before each message.
  static void report(std::string output, const std::string& complaints, bool succeeded,
                     lldb::SBCommandReturnObject& result) {
    std::erase(output, '\0');
    if (!output.empty()) result.Printf("%s", output.c_str());
    std::istringstream lines(complaints);
    for (std::string line; std::getline(lines, line);) {
      constexpr std::string_view kWarning = "warning: ";
      const size_t warning = line.find(kWarning);
      if (warning != std::string::npos) line.erase(warning, kWarning.size());
      if (succeeded || warning != std::string::npos) {
        result.AppendWarning(line.c_str());
      } else {
        result.SetError(line.c_str());
      }
    }
    result.SetStatus(succeeded ? lldb::eReturnStatusSuccessFinishResult : lldb::eReturnStatusFailed);
  }

  std::string name_;
  std::shared_ptr<SharedEngine> engine_;
};

bool register_commands(lldb::SBDebugger& debugger) {
  const std::filesystem::path root = installation_root();
  std::ostringstream description;
  description << std::ifstream(root / SYMRES_DATA_DIR / "commands", std::ios::binary).rdbuf();
  protocol::MessageReader commands;
  commands.feed(description.str());
  const auto overall = commands.take();
  if (!overall) return false;

  lldb::SBCommandInterpreter interpreter = debugger.GetCommandInterpreter();
  const std::string summary = overall->front().substr(0, overall->front().find('\n'));
  lldb::SBCommand parent = interpreter.AddMultiwordCommand("symres", summary.c_str());
  const auto engine = std::make_shared<SharedEngine>(root / SYMRES_BIN_DIR / "symres");
  while (const auto command = commands.take()) {
    // LLDB owns the object. With no repeat command, a bare Return does not run it again.
    const std::string& name = command->at(0);
    const std::string syntax = "symres " + name;
    parent
        .AddCommand(name.c_str(), new ForwardedCommand(name, engine), command->at(1).c_str(), syntax.c_str(),
                    "")
        .SetHelpLong(command->at(2).substr(command->at(2).find('\n') + 1).c_str());
  }
  return true;
}

}  // namespace
}  // namespace symres::plugin

namespace lldb {

// LLDB looks this name up.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
bool PluginInitialize(SBDebugger debugger) {
  try {
    return symres::plugin::register_commands(debugger);
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace lldb
