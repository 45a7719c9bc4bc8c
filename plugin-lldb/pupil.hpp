#pragma once

#include <lldb/API/SBBreakpoint.h>

#include <set>

#include "plugin-lldb/engine.hpp"

namespace symres::plugin {

// What one target has been given of the engine's lessons: modules, breakpoints and settings.
class Pupil {
 public:
  // Its breakpoints call `on_hit` with `baton`.
  Pupil(Engine& engine, const lldb::SBTarget& target, lldb::SBBreakpointHitCallback on_hit, void* baton)
      : engine_(engine), target_(target), on_hit_(on_hit), baton_(baton) {}

  [[nodiscard]] std::vector<lldb::SBModule> modules() const;
  // A message of the word "lesson" and items of four fields; one without items takes everything back.
  void learn(const protocol::Message& lesson);
  // Runs an LLDB command on the target, silently.
  void command(const std::string& line);
  void stop_watching() {
    set_watch_points({});
    set_signals({});
    hold_main(false);
  }

  struct Exception {
    std::string description;
    uint64_t frame = 0;
  };
  // Of the last lesson.
  [[nodiscard]] const std::optional<Exception>& exception() const { return exception_; }

 private:
  using Item = std::array<std::string, 3>;
  struct Handling {
    bool stops = false;
    bool notifies = false;
    bool suppresses = false;
  };

  void hold_main(bool holds);
  void set_files(const std::set<Item>& wanted, const std::set<Item>& replaced);
  void set_watch_points(const std::set<Item>& wanted);
  lldb::SBBreakpoint create_watch_point(const Item& place);
  static Handling handle(lldb::SBUnixSignals& signals, const std::string& name, Handling handling);
  void set_signals(const std::set<Item>& wanted);
  void add_source_paths(const std::set<Item>& wanted);

  Engine& engine_;
  lldb::SBTarget target_;
  lldb::SBBreakpointHitCallback on_hit_;
  void* baton_;
  std::map<Item, lldb::SBModule> files_;
  std::map<Item, lldb::SBBreakpoint> watch_points_;
  std::map<std::string, lldb::SBModule> awaited_modules_;
  std::map<Item, Handling> passed_signals_;  // With how each was handled before
  std::set<Item> source_paths_;
  std::vector<lldb::SBBreakpoint> held_;
  std::optional<Exception> exception_;
};

}  // namespace symres::plugin
