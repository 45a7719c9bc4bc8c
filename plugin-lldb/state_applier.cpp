#include "plugin-lldb/state_applier.hpp"

#include <lldb/API/SBBreakpointName.h>
#include <lldb/API/SBFrame.h>
#include <lldb/API/SBModuleSpec.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBStream.h>
#include <lldb/API/SBStringList.h>
#include <lldb/API/SBThread.h>
#include <lldb/API/SBTypeCategory.h>
#include <lldb/API/SBUnixSignals.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "plugin-lldb/arrivals.hpp"
#include "plugin-lldb/command_output.hpp"
#include "plugin-lldb/command_rewriting.hpp"
#include "plugin-lldb/expression_memory.hpp"
#include "plugin-lldb/installation.hpp"
#include "plugin-lldb/summaries.hpp"
#include "plugin-lldb/user_breakpoints.hpp"

namespace symres::plugin {
namespace {

lldb::SBModuleSpec module_at(const std::string& path) {
  lldb::SBModuleSpec module;
  module.SetFileSpec(lldb::SBFileSpec(path.c_str(), false));
  return module;
}

void select_frame(lldb::SBProcess process, const protocol::ThreadFrame& wanted) {
  constexpr uint32_t kDeepestSelection = 1000;
  lldb::SBThread thread = process.GetThreadByID(wanted.thread_id);
  process.SetSelectedThread(thread);
  for (uint32_t i = 0; i < kDeepestSelection && thread.GetFrameAtIndex(i).IsValid(); ++i) {
    if (thread.GetFrameAtIndex(i).GetPC() != wanted.pc) continue;
    thread.SetSelectedFrame(i);
    return;
  }
}

}  // namespace

std::vector<lldb::SBModule> StateApplier::modules() const {
  const auto values = std::views::values(files_);
  return {values.begin(), values.end()};
}

void StateApplier::apply(const protocol::DebuggerState& state, bool goes_on) {
  if (!state.next_program.empty()) replace_program(state.next_program);
  if (state.uses_windows_abi && !std::exchange(has_wide_string_summary_, true))
    add_wide_string_summary(target_.GetDebugger());
  if (state.lacks_memory != state_.lacks_memory)
    set_missing_string_summary(target_.GetDebugger(), state.lacks_memory);
  if (state.is_wow64 != state_.is_wow64) set_wow64(state.is_wow64);
  if (state.system_call_selector != 0 && state_.system_call_selector == 0)
    reserve_expression_memory(target_.GetProcess(), state.system_call_selector);
  add_launch_variables(state.launch_variables);
  add_source_paths(state.source_paths);
  set_files_and_breakpoints(state, goes_on && !state.stays_stopped);
  std::map<std::string, Handling> signals;
  for (const std::string& name : state.passed_signals) signals[name] = {};
  for (const std::string& name : state.discarded_signals)
    signals[name] = {.stops = true, .notifies = true, .suppresses = true};
  for (const std::string& name : state.stopping_signals) signals[name] = {.stops = true, .notifies = true};
  // LLDB 22 runs stop hooks at a launch's first stop, and then replaces the table of signals.
  if (state.uses_windows_abi && !state_.uses_windows_abi) set_signals({});
  set_signals(signals);
  suspend_functions(state.suspended_functions);
  if (state.selected_frame.thread_id != 0) select_frame(target_.GetProcess(), state.selected_frame);
  state_ = state;
}

void StateApplier::apply_postponed(bool goes_on) {
  if (has_postponed_) set_files_and_breakpoints(state_, goes_on);
}

void StateApplier::stop_following() {
  apply_postponed(false);
  set_breakpoints({});
  set_signals({});
  suspend_functions({});
}

// Replaces the target's program, which is its first module.
void StateApplier::replace_program(const std::string& path) {
  for (uint32_t count = target_.GetNumModules(); count > 0; --count)
    target_.RemoveModule(target_.GetModuleAtIndex(count - 1));
  files_.clear();
  target_.AddModule(path.c_str(), nullptr, nullptr);
}

void StateApplier::set_wow64(bool is_wow64) {
  // Fast stepping decodes the code to find its next branch.
  command(is_wow64 ? "settings set target.use-fast-stepping false"
                   : "settings clear target.use-fast-stepping");
  if (is_wow64) command("command script import " + quoted_word(data_folder() / "lldb/symres_wow64.py"));
  engine_.debugger().GetCategory("symres-wow64").SetEnabled(is_wow64);
}

void StateApplier::add_launch_variables(const std::vector<std::string>& variables) {
  for (const std::string& variable : variables)
    command("settings append target.env-vars " + quoted_word(variable));
}

void StateApplier::suspend_functions(const std::vector<std::string>& names) {
  if (names.empty()) {
    for (lldb::SBBreakpoint& point : std::exchange(suspended_, {})) point.SetEnabled(true);
    return;
  }
  for (uint32_t i = 0; i < target_.GetNumBreakpoints(); ++i) {
    lldb::SBBreakpoint point = target_.GetBreakpointAtIndex(i);
    lldb::SBStream description;
    point.GetDescription(description, false);
    const auto is_on = [&](const std::string& name) {
      return text_of(description.GetData()).find("name = '" + name + "'") != std::string::npos;
    };
    if (!point.IsEnabled() || std::ranges::none_of(names, is_on)) continue;
    point.SetEnabled(false);
    suspended_.push_back(point);
  }
}

void StateApplier::command(const std::string& line) { output_of(target_, line); }

void StateApplier::set_files_and_breakpoints(const protocol::DebuggerState& state, bool goes_on) {
  const std::set<protocol::ExtraFile> files(state.files.begin(), state.files.end());
  std::set<BreakpointPlace> places(state.breakpoints.begin(), state.breakpoints.end());
  places.insert(state.pending_breakpoints.begin(), state.pending_breakpoints.end());
  remove_files(files);
  has_postponed_ = false;
  if (!removed_.empty() || files_.size() != files.size()) {
    // Placing a file would cost an arriving thread its hit, so that waits until the thread has had it.
    for (const Arrival& arrival : find_arrivals(target_)) {
      has_postponed_ = goes_on;
      if (goes_on) {
        places.insert(arrival.address);
      } else if (arrival.is_users) {
        engine_.tell("symres: thread #" + std::to_string(arrival.thread_index) + " has reached breakpoint " +
                     std::to_string(arrival.breakpoint) + " too\n");
      }
    }
    if (!has_postponed_) place_files(files);
  }
  set_breakpoints(places);
}

void StateApplier::remove_files(const std::set<protocol::ExtraFile>& wanted) {
  std::erase_if(files_, [&](const auto& file) {
    if (wanted.contains(file.first)) return false;
    if (file.second.IsValid()) target_.RemoveModule(removed_.emplace_back(file.second));
    return true;
  });
}

void StateApplier::place_files(const std::set<protocol::ExtraFile>& wanted) {
  for (const lldb::SBModule& module : std::exchange(removed_, {})) target_.ClearModuleLoadAddress(module);

  // With preloading on, LLDB would index all the DWARF of each module as it is added.
  constexpr const char* kPreload = "target.preload-symbols";
  const char* debugger = engine_.debugger().GetInstanceName();
  const bool preloads =
      text_of(lldb::SBDebugger::GetInternalVariableValue(kPreload, debugger).GetStringAtIndex(0)) == "true";
  if (preloads) lldb::SBDebugger::SetInternalVariable(kPreload, "false", debugger);
  for (const protocol::ExtraFile& file : wanted) {
    if (files_.contains(file)) continue;
    const auto& [path, slide, code_address, replaces_own, is_unmapped] = file;
    const lldb::SBModule own = target_.ResolveLoadAddress(code_address).GetModule();
    if (own.IsValid() && replaces_own) {
      target_.ClearModuleLoadAddress(own);
      target_.RemoveModule(own);
    }
    files_[file] = target_.AddModule(module_at(path));
    const lldb::SBError error =
        is_unmapped ? lldb::SBError() : target_.SetModuleLoadAddress(files_[file], slide);
    if (error.Fail())
      engine_.tell("symres: warning: LLDB did not take " + path + ": " + text_of(error.GetCString()) + "\n");
  }
  if (preloads) lldb::SBDebugger::SetInternalVariable(kPreload, "true", debugger);
}

lldb::SBBreakpoint StateApplier::create_breakpoint(const BreakpointPlace& place) {
  if (const uint64_t* address = std::get_if<uint64_t>(&place))
    return target_.BreakpointCreateByAddress(*address);
  const auto& [path, function, link_address] = std::get<protocol::PendingBreakpoint>(place);
  if (!function.empty()) return target_.BreakpointCreateByName(function.c_str(), path.c_str());
  // LLDB shares its modules, so this is the one that the process will have, as long as we keep it.
  lldb::SBModule& module = awaited_modules_.try_emplace(path, module_at(path)).first->second;
  lldb::SBAddress address = module.ResolveFileAddress(link_address);
  return target_.BreakpointCreateBySBAddress(address);
}

void StateApplier::set_breakpoints(const std::set<BreakpointPlace>& wanted) {
  std::erase_if(breakpoints_, [&](const auto& entry) {
    if (!wanted.contains(entry.first)) target_.BreakpointDelete(entry.second.GetID());
    return !wanted.contains(entry.first);
  });
  for (const BreakpointPlace& place : wanted) {
    if (breakpoints_.contains(place)) continue;
    // A plugin cannot make internal breakpoints. This name keeps ours out of `breakpoint list` and
    // `breakpoint delete`.
    lldb::SBBreakpointName name(target_, kBreakpointName);
    name.SetAllowList(false);
    name.SetAllowDelete(false);
    name.SetAllowDisable(false);
    lldb::SBBreakpoint& point = breakpoints_.emplace(place, create_breakpoint(place)).first->second;
    point.AddName(kBreakpointName);
    point.SetCallback(on_hit_, baton_);
  }
}

// Sets how a signal is handled, and returns how it was handled before.
StateApplier::Handling StateApplier::handle(lldb::SBUnixSignals& signals, const std::string& name,
                                            Handling handling) {
  const int number = signals.GetSignalNumberFromName(name.c_str());
  const Handling before{signals.GetShouldStop(number), signals.GetShouldNotify(number),
                        signals.GetShouldSuppress(number)};
  signals.SetShouldStop(number, handling.stops);
  signals.SetShouldNotify(number, handling.notifies);
  signals.SetShouldSuppress(number, handling.suppresses);
  return before;
}

void StateApplier::set_signals(const std::map<std::string, Handling>& wanted) {
  if (!has_process(target_)) {
    signals_.clear();
    return;
  }
  lldb::SBUnixSignals signals = target_.GetProcess().GetUnixSignals();
  std::erase_if(signals_, [&](const auto& entry) {
    if (!wanted.contains(entry.first)) handle(signals, entry.first, entry.second.former);
    return !wanted.contains(entry.first);
  });
  // A signal that is already set as wanted is left alone, since the user may have changed it.
  for (const auto& [name, handling] : wanted) {
    const auto [known, added] = signals_.try_emplace(name);
    if (!added && known->second.given == handling) continue;
    const Handling former = handle(signals, name, known->second.given = handling);
    if (added) known->second.former = former;
  }
}

// Adds source path rules. The engine sends no path that has a quote, a backtick, a backslash or a control
// character.
void StateApplier::add_source_paths(const std::vector<protocol::SourcePath>& wanted) {
  for (const protocol::SourcePath& rule : wanted) {
    if (!source_paths_.insert(rule).second) continue;
    // LLDB spells the paths of a unit that looks built on Windows with backslashes, and those of others as
    // they come.
    std::string windows = rule.recorded;
    std::ranges::replace(windows, '/', '\\');
    for (const std::string& from : {rule.recorded, windows})
      command("settings append target.source-map '" + from + "' '" + rule.local + "'");
  }
}

}  // namespace symres::plugin
