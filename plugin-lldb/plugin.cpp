#include <lldb/API/SBCommandInterpreter.h>

#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>

#include "plugin-lldb/host_check.hpp"
#include "plugin-lldb/installation.hpp"
#include "plugin-lldb/joined_core.hpp"
#include "plugin-lldb/loader.hpp"
#include "plugin-lldb/summaries.hpp"

namespace symres::plugin {
namespace {

// Holds what the commands of one debugger share.
struct Adapter {
  Adapter(const lldb::SBDebugger& debugger, const std::string& program,
          const protocol::AdapterDescription& description)
      : engine(debugger, program), loader(engine, description.wine_file_patterns) {}

  Engine engine;
  Loader loader;
  std::map<std::string, std::vector<std::string>> choices;  // Of each setting; none for free text
};

std::string list_of(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + word;
  return text;
}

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

// Implements `symres set`, since a plugin cannot add to LLDB's `settings`.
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
      return {.diagnostics = "symres: expected a setting and its value; see `help symres set`"};
    const std::vector<std::string>& choices = adapter_->choices[words[0]];
    if (!choices.empty() && std::ranges::count(choices, words[1]) == 0)
      return {.diagnostics = "symres: expected one of: " + list_of(choices)};
    settings[words[0]] = words[1];
    adapter_->loader.apply_settings();
    return outcome;
  }

  std::shared_ptr<Adapter> adapter_;
};

class RefreshCommand final : public lldb::SBCommandPluginInterface {
 public:
  explicit RefreshCommand(std::shared_ptr<Adapter> adapter) : adapter_(std::move(adapter)) {}

  bool DoExecute(lldb::SBDebugger /*debugger*/, char** /*operands*/,
                 lldb::SBCommandReturnObject& result) override {
    adapter_->loader.refresh();
    result.SetStatus(lldb::eReturnStatusSuccessFinishNoResult);
    return true;
  }

 private:
  std::shared_ptr<Adapter> adapter_;
};

class OpenCoreCommand final : public lldb::SBCommandPluginInterface {
 public:
  bool DoExecute(lldb::SBDebugger debugger, char** operands, lldb::SBCommandReturnObject& result) override {
    int core = -1;
    int dump = -1;
    const bool is_valid = static_cast<bool>(std::istringstream(list_of(words_of(operands))) >> core >> dump);
    const std::string error =
        is_valid ? open_joined_core(debugger, core, dump) : "expected two file descriptors";
    report({.succeeded = error.empty(), .diagnostics = error.empty() ? "" : "symres: " + error}, result);
    return result.Succeeded();
  }
};

bool register_commands(lldb::SBDebugger& debugger) {
  lldb::SBCommandInterpreter interpreter = debugger.GetCommandInterpreter();
  // Both an init file and `symres lldb` may load it.
  lldb::SBCommandReturnObject known;
  if (interpreter.HandleCommand("help symres set", known); known.Succeeded()) return true;

  std::ostringstream bytes;
  bytes << std::ifstream(data_folder() / "commands", std::ios::binary).rdbuf();
  protocol::MessageReader reader;
  reader.feed(bytes.str());
  const auto message = reader.take();
  if (!message) return false;
  const auto description = protocol::from_message<protocol::AdapterDescription>(*message);

  const std::string summary = description.help.substr(0, description.help.find('\n'));
  lldb::SBCommand parent = interpreter.AddMultiwordCommand("symres", summary.c_str());
  const auto adapter = std::make_shared<Adapter>(debugger, engine_program(), description);
  for (const protocol::CommandDescription& command : description.commands) {
    // LLDB owns the object. With no repeat command, a bare Return does not run it again.
    const std::string syntax = "symres " + command.name;
    parent
        .AddCommand(command.name.c_str(), new ForwardedCommand(command.name, adapter),
                    command.summary.c_str(), syntax.c_str(), "")
        .SetHelpLong(command.help.substr(command.help.find('\n') + 1).c_str());
  }
  std::string settings_help;
  for (const protocol::SettingDescription& setting : description.settings) {
    adapter->choices[setting.name] = setting.choices;
    adapter->engine.settings()[setting.name] = setting.choices.empty() ? "" : setting.choices.front();
    settings_help += "\n" + setting.name + " (" +
                     (setting.choices.empty() ? "text" : list_of(setting.choices)) + "): " + setting.summary;
  }
  parent
      .AddCommand("set", new SetCommand(adapter), "Change a setting, or list them", "symres set [NAME VALUE]",
                  "")
      .SetHelpLong(settings_help.c_str());
  parent.AddCommand("refresh", new RefreshCommand(adapter), "The stop hook that brings the frames up to date",
                    "symres refresh", "");
  parent.AddCommand("open-core", new OpenCoreCommand(),
                    "The step by which `symres lldb -c` opens a large minidump",
                    "symres open-core CORE_FD DUMP_FD", "");
  add_virtual_base_summary(debugger);
  adapter->loader.hook_commands();
  return true;
}

}  // namespace
}  // namespace symres::plugin

namespace lldb {

// LLDB looks this name up.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
bool PluginInitialize(SBDebugger debugger) {
  try {
    if (const std::string why = symres::plugin::why_host_is_unusable(); !why.empty()) {
      std::cerr << "symres: " << why << "\n";
      return false;
    }
    return symres::plugin::register_commands(debugger);
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace lldb
