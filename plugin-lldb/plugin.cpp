#include <dlfcn.h>
#include <lldb/API/SBCommandInterpreter.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>

#include "plugin-lldb/host_check.hpp"
#include "plugin-lldb/loader.hpp"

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

// What the commands of one debugger share.
struct Adapter {
  Adapter(const lldb::SBDebugger& debugger, const std::string& program)
      : engine(debugger, program), loader(engine) {}

  Engine engine;
  Loader loader;
  std::map<std::string, std::string> choices;  // Of each setting, between spaces; empty for free text
};

std::vector<std::string> words_of(char** words) {
  std::vector<std::string> all;
  for (char** word = words; word != nullptr && *word != nullptr; ++word) all.emplace_back(*word);
  return all;
}

// Forwards one subcommand to the engine.
class ForwardedCommand final : public lldb::SBCommandPluginInterface {
 public:
  ForwardedCommand(std::string name, std::shared_ptr<Adapter> adapter)
      : name_(std::move(name)), adapter_(std::move(adapter)) {}

  bool DoExecute(lldb::SBDebugger /*debugger*/, char** operands,
                 lldb::SBCommandReturnObject& result) override {
    std::vector<std::string> words = words_of(operands);
    words.insert(words.begin(), name_);
    report(adapter_->loader.run(words), result);
    return result.Succeeded();
  }

 private:
  std::string name_;
  std::shared_ptr<Adapter> adapter_;
};

// A plugin cannot add to LLDB's `settings`.
class SetCommand final : public lldb::SBCommandPluginInterface {
 public:
  explicit SetCommand(std::shared_ptr<Adapter> adapter) : adapter_(std::move(adapter)) {}

  bool DoExecute(lldb::SBDebugger /*debugger*/, char** operands,
                 lldb::SBCommandReturnObject& result) override {
    report(set(words_of(operands)), result);
    return result.Succeeded();
  }

 private:
  Outcome set(const std::vector<std::string>& words) {
    auto& settings = adapter_->engine.settings();
    Outcome outcome{.succeeded = true};
    if (words.empty()) {
      for (const auto& [name, value] : settings)
        outcome.output.append(name).append(" is ").append(value.empty() ? "empty" : value).append("\n");
      return outcome;
    }
    if (words.size() != 2 || !settings.contains(words[0]))
      return {.complaints = "symres: expected a setting and its value; see `help symres set`"};
    const std::string& choices = adapter_->choices[words[0]];
    if (!choices.empty() && (" " + choices + " ").find(" " + words[1] + " ") == std::string::npos)
      return {.complaints = "symres: expected one of: " + choices};
    settings[words[0]] = words[1];
    adapter_->loader.apply_settings();
    return outcome;
  }

  std::shared_ptr<Adapter> adapter_;
};

class SelectFaultCommand final : public lldb::SBCommandPluginInterface {
 public:
  explicit SelectFaultCommand(std::shared_ptr<Adapter> adapter) : adapter_(std::move(adapter)) {}

  bool DoExecute(lldb::SBDebugger /*debugger*/, char** /*operands*/,
                 lldb::SBCommandReturnObject& result) override {
    adapter_->loader.select_fault();
    result.SetStatus(lldb::eReturnStatusSuccessFinishNoResult);
    return true;
  }

 private:
  std::shared_ptr<Adapter> adapter_;
};

bool register_commands(lldb::SBDebugger& debugger) {
  lldb::SBCommandInterpreter interpreter = debugger.GetCommandInterpreter();
  // Both an init file and `symres lldb` may load it.
  lldb::SBCommandReturnObject known;
  if (interpreter.HandleCommand("help symres set", known); known.Succeeded()) return true;

  const std::filesystem::path root = installation_root();
  std::ostringstream description;
  description << std::ifstream(root / SYMRES_DATA_DIR / "commands", std::ios::binary).rdbuf();
  protocol::MessageReader items;
  items.feed(description.str());
  const auto overall = items.take();
  if (!overall) return false;

  const std::string summary = overall->front().substr(0, overall->front().find('\n'));
  lldb::SBCommand parent = interpreter.AddMultiwordCommand("symres", summary.c_str());
  const auto adapter = std::make_shared<Adapter>(debugger, root / SYMRES_BIN_DIR / "symres");
  std::string settings_help;
  while (const auto item = items.take()) {
    const std::string& name = item->at(1);
    if (item->front() == "setting") {
      const std::string& choices = adapter->choices[name] = item->at(3);
      adapter->engine.settings()[name] = choices.substr(0, choices.find(' '));
      settings_help.append("\n")
          .append(name)
          .append(" (")
          .append(choices.empty() ? "text" : choices)
          .append("): ")
          .append(item->at(2));
      continue;
    }
    // LLDB owns the object. With no repeat command, a bare Return does not run it again.
    const std::string syntax = "symres " + name;
    parent
        .AddCommand(name.c_str(), new ForwardedCommand(name, adapter), item->at(2).c_str(), syntax.c_str(),
                    "")
        .SetHelpLong(item->at(3).substr(item->at(3).find('\n') + 1).c_str());
  }
  parent
      .AddCommand("set", new SetCommand(adapter), "Change a setting, or list them", "symres set [NAME VALUE]",
                  "")
      .SetHelpLong(settings_help.c_str());
  parent.AddCommand("select-fault", new SelectFaultCommand(adapter),
                    "The stop hook that shows an exception's frame", "symres select-fault", "");
  adapter->loader.watch_commands();
  return true;
}

}  // namespace
}  // namespace symres::plugin

namespace lldb {

// LLDB looks this name up.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
bool PluginInitialize(SBDebugger debugger) {
  try {
    const auto missing = symres::plugin::find_missing_functions();
    if (!missing.needed.empty()) {
      std::cerr << "symres: the plugin cannot serve this LLDB, which lacks " << missing.needed << "\n";
      return false;
    }
    if (!missing.optional.empty())
      std::cerr << "symres: this LLDB is too old to be given symbols or cores; that needs LLDB 19 or newer\n";
    return symres::plugin::register_commands(debugger);
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace lldb
