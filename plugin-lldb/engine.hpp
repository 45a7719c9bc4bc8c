#pragma once

#include <lldb/API/SBCommandReturnObject.h>
#include <lldb/API/SBDebugger.h>

#include <map>
#include <mutex>

#include "plugin-lldb/engine_process.hpp"
#include "plugin-lldb/queries.hpp"

namespace symres::plugin {

struct Outcome {
  bool succeeded = false;
  std::string output;
  std::string diagnostics;
  std::optional<protocol::DebuggerState> state;
};

// Sends one debugger's requests to the engine, along with its settings.
class Engine {
 public:
  Engine(const lldb::SBDebugger& debugger, const std::string& program)
      : debugger_(debugger), process_(program) {}

  lldb::SBDebugger& debugger() { return debugger_; }
  std::map<std::string, std::string>& settings() { return settings_; }

  Outcome run(const protocol::Message& request, QueryContext& subject);
  // Prints on LLDB's error stream. It is for messages outside any `symres` command.
  void tell(const std::string& text);

 private:
  lldb::SBDebugger debugger_;
  std::map<std::string, std::string> settings_;
  std::mutex in_use_;
  EngineProcess process_;
};

void report(Outcome outcome, lldb::SBCommandReturnObject& result);

}  // namespace symres::plugin
