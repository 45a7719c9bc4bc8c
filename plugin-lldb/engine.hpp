#pragma once

#include <lldb/API/SBCommandReturnObject.h>
#include <lldb/API/SBDebugger.h>

#include <map>
#include <mutex>

#include "plugin-lldb/engine_process.hpp"
#include "plugin-lldb/questions.hpp"

namespace symres::plugin {

struct Outcome {
  bool succeeded = false;
  std::string output;
  std::string complaints;
  std::optional<protocol::Message> lesson;
};

// One debugger's way to the engine, with the settings that go along with each command.
class Engine {
 public:
  Engine(const lldb::SBDebugger& debugger, const std::string& program)
      : debugger_(debugger), process_(program) {}

  lldb::SBDebugger& debugger() { return debugger_; }
  std::map<std::string, std::string>& settings() { return settings_; }

  Outcome run(const std::vector<std::string>& words, Subject& subject);
  // For what is said outside any command of ours.
  void tell(const std::string& text);

 private:
  lldb::SBDebugger debugger_;
  std::map<std::string, std::string> settings_;
  std::mutex in_use_;
  EngineProcess process_;
};

void report(Outcome outcome, lldb::SBCommandReturnObject& result);

}  // namespace symres::plugin
