#pragma once

#include "wine-support/debugger/exception_breakpoints.hpp"
#include "wine-support/debugger/internal_breakpoints.hpp"
#include "wine-support/debugger/state_builder.hpp"

namespace symres::wine {

// Works out the state that a debugger should be in, and remembers enough to make the next stop cheap.
class SyncPlanner {
 public:
  SyncPlanner(Debugger& debugger, Workspace& workspace) : debugger_(debugger), workspace_(workspace) {}

  // Returns the state for a Wine loader that is not running yet.
  protocol::DebuggerState plan_launch(const std::string& program, const DebuggerSettings& settings);
  // Returns the state for a process or a core.
  protocol::DebuggerState plan(const Target& target, const DebuggerSettings& settings,
                               bool at_internal_breakpoint);

  // Returns how many modules the last plan gave the debugger a file for.
  [[nodiscard]] size_t module_count() const { return module_count_; }

 private:
  std::optional<Registers> registers_at_breakpoint();
  void add_stack_switch_file(const AddressSpace& space, protocol::DebuggerState& state);
  void find_breakpoints(const AddressSpace& space, StopAt stop_at);
  void add_startup_steps(const AddressSpace& space, protocol::DebuggerState& state);

  Debugger& debugger_;
  Workspace& workspace_;
  std::string search_key_;
  ModuleStates modules_;
  size_t module_count_ = 0;
  std::map<Machine, std::string> stack_switch_files_;
  // Finding the breakpoints reads export tables, so they are kept until this key changes.
  std::string breakpoints_key_;
  std::vector<RuntimeAddress> module_breakpoints_;
  std::optional<UnmapBreakpoint> unmap_breakpoint_;
  std::vector<ExceptionBreakpoint> exception_breakpoints_;
};

}  // namespace symres::wine
