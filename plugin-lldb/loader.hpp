#pragma once

#include <lldb/API/SBProcess.h>

#include <list>

#include "plugin-lldb/lost_step.hpp"
#include "plugin-lldb/state_applier.hpp"

namespace symres::plugin {

// Keeps LLDB's modules in step with a Wine process. In any other process it does nothing.
//
// LLDB 19 tells a plugin of neither an attach nor a core, so this class looks before each command that shows
// or runs the process.
class Loader {
 public:
  Loader(Engine& engine, std::vector<std::string> wine_file_patterns)
      : engine_(engine), wine_file_patterns_(std::move(wine_file_patterns)) {}

  // Hooks LLDB's commands. The loader must then outlive the debugger.
  void hook_commands();
  // Runs a `symres` command that the user typed, and applies any state that it brings.
  Outcome run(const std::vector<std::string>& words);
  void apply_settings();
  // Brings LLDB's frames and the state up to date before a stop is shown. A stop hook calls this.
  void refresh();

 private:
  // Holds what the loader knows of one target.
  struct TargetState {
    lldb::SBTarget target;
    StateApplier applier;
    Server server;
    LostStep lost_step;
    bool has_stop_hook = false;
    uint32_t process = 0;
    uint32_t stop = 0;
    bool is_wine = false;
    bool was_asked = false;  // Whether its process is Wine's
    bool has_given_up = false;

    QueryContext subject_at(const lldb::SBThread& thread) {
      return {target, thread, &server, applier.modules()};
    }
    QueryContext selection() { return subject_at(target.GetProcess().GetSelectedThread()); }
  };

  static bool before_command(void* loader, const char** words);
  static bool before_disassembly(void* loader, const char** words);
  static bool before_connection(void* loader, const char** words);
  static bool before_launch(void* loader, const char** words);
  static bool before_expression(void* loader, const char** words);
  static bool before_memory_read(void* loader, const char** words);
  static bool before_backtrace(void* loader, const char** words);
  static bool on_internal_breakpoint(void* loader, lldb::SBProcess& process, lldb::SBThread& thread,
                                     lldb::SBBreakpointLocation& place);
  static bool on_return_to_step(void* loader, lldb::SBProcess& process, lldb::SBThread& thread,
                                lldb::SBBreakpointLocation& place);

  [[nodiscard]] bool has_wine_file(TargetState& followed) const;
  TargetState* follow(lldb::SBTarget target);
  void apply(TargetState& followed, const std::optional<protocol::DebuggerState>& state, bool goes_on);
  bool sync(TargetState& followed, const protocol::Message& request, const lldb::SBThread& thread,
            bool goes_on = false);
  TargetState* sync_selected();
  void prepare_launch(TargetState& followed);

  Engine& engine_;
  std::vector<std::string> wine_file_patterns_;
  std::recursive_mutex mutex_;  // Breakpoints call from LLDB's event thread.
  std::list<TargetState> followed_;
  bool working_ = false;
};

}  // namespace symres::plugin
