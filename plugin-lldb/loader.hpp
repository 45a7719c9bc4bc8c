#pragma once

#include <list>

#include "plugin-lldb/pupil.hpp"

namespace symres::plugin {

// Keeps LLDB's modules in step with a Wine process. In any other process it does nothing.
//
// LLDB 19 tells a plugin of neither an attach nor a core, so this looks before each command that shows or
// runs the process.
class Loader {
 public:
  explicit Loader(Engine& engine) : engine_(engine) {}

  // The loader must then outlive the debugger.
  void watch_commands();
  // Runs any of the user's commands; `load` brings a lesson.
  Outcome run(const std::vector<std::string>& words);
  void apply_settings();
  // The stop hook. Selects the frame of an exception, if that is why the process stopped.
  void select_fault();

 private:
  struct Followed {
    lldb::SBTarget target;
    Pupil pupil;
    std::string program;  // As it was launched
    // The thread and program counter of a frame that is yet to be selected
    std::optional<std::pair<lldb::SBThread, uint64_t>> fault;
    bool has_stop_hook = false;
    uint32_t process = 0;
    uint32_t stop = 0;
    bool is_wine = false;
    bool has_given_up = false;
  };

  static bool before_command(void* loader, const char** words);
  static bool before_launch(void* loader, const char** words);
  static bool before_backtrace(void* loader, const char** words);
  static bool on_watch_point(void* loader, lldb::SBProcess& process, lldb::SBThread& thread,
                             lldb::SBBreakpointLocation& place);

  Followed* follow(lldb::SBTarget target);
  Outcome take_lesson(Followed& followed, const std::vector<std::string>& words,
                      const lldb::SBThread& thread);
  bool sync(Followed& followed, const std::vector<std::string>& words, const lldb::SBThread& thread);
  Followed* sync_selected();
  void prepare_launch(Followed& followed);

  Engine& engine_;
  std::recursive_mutex mutex_;  // Breakpoints call from LLDB's event thread.
  std::list<Followed> followed_;
  bool working_ = false;
};

}  // namespace symres::plugin
