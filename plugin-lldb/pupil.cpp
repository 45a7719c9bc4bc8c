#include "plugin-lldb/pupil.hpp"

#include <lldb/API/SBBreakpointName.h>
#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBExecutionContext.h>
#include <lldb/API/SBModuleSpec.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBStream.h>
#include <lldb/API/SBStringList.h>
#include <lldb/API/SBUnixSignals.h>

#include <algorithm>
#include <ranges>
#include <utility>

// Older LLDBs lack this, and calling what is missing would end them.
#pragma weak _ZN4lldb8SBTarget20SetModuleLoadAddressENS_8SBModuleEm
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void _ZN4lldb8SBTarget20SetModuleLoadAddressENS_8SBModuleEm();

namespace symres::plugin {
namespace {

constexpr const char* kBreakpointName = "symres";

lldb::SBModuleSpec module_at(const std::string& path) {
  lldb::SBModuleSpec module;
  module.SetFileSpec(lldb::SBFileSpec(path.c_str(), false));
  return module;
}

lldb::SBError slide_module(lldb::SBTarget& target, const lldb::SBModule& module, uint64_t slide) {
  if (_ZN4lldb8SBTarget20SetModuleLoadAddressENS_8SBModuleEm != nullptr)
    return target.SetModuleLoadAddress(module, slide);
  lldb::SBError error;
  error.SetErrorString("this LLDB is too old");
  return error;
}

}  // namespace

std::vector<lldb::SBModule> Pupil::modules() const {
  const auto values = std::views::values(files_);
  return {values.begin(), values.end()};
}

void Pupil::learn(const protocol::Message& lesson) {
  std::map<std::string, std::set<Item>> items;
  for (size_t at = 1; at + 4 <= lesson.size(); at += 4)
    items[lesson[at]].insert({lesson[at + 1], lesson[at + 2], lesson[at + 3]});
  add_source_paths(items["source"]);
  set_files(items["file"], items["replace"]);
  items["watch"].merge(items["early-watch"]);
  set_watch_points(items["watch"]);
  set_signals(items["pass"]);
  hold_main(!items["starting"].empty());
  exception_.reset();
  for (const Item& item : items["exception"]) exception_ = {item[0], std::stoull(item[1])};
}

void Pupil::hold_main(bool holds) {
  if (!holds) {
    for (lldb::SBBreakpoint& point : std::exchange(held_, {})) point.SetEnabled(true);
    return;
  }
  for (uint32_t i = 0; i < target_.GetNumBreakpoints(); ++i) {
    lldb::SBBreakpoint point = target_.GetBreakpointAtIndex(i);
    lldb::SBStream description;
    point.GetDescription(description, false);
    if (!point.IsEnabled() || text_of(description.GetData()).find("name = 'main'") == std::string::npos)
      continue;
    point.SetEnabled(false);
    held_.push_back(point);
  }
}

void Pupil::command(const std::string& line) {
  lldb::SBCommandReturnObject ignored;
  lldb::SBExecutionContext context(target_);
  engine_.debugger().GetCommandInterpreter().HandleCommand(line.c_str(), context, ignored);
}

void Pupil::set_files(const std::set<Item>& wanted, const std::set<Item>& replaced) {
  const auto remove = [&](const lldb::SBModule& module) {
    target_.ClearModuleLoadAddress(module);
    target_.RemoveModule(module);
  };
  std::erase_if(files_, [&](const auto& file) {
    if (!wanted.contains(file.first) && file.second.IsValid()) remove(file.second);
    return !wanted.contains(file.first);
  });
  if (std::ranges::all_of(wanted, [&](const Item& file) { return files_.contains(file); })) return;

  // Otherwise LLDB indexes all the DWARF of each as it is added.
  constexpr const char* kPreload = "target.preload-symbols";
  const char* debugger = engine_.debugger().GetInstanceName();
  const bool preloads =
      text_of(lldb::SBDebugger::GetInternalVariableValue(kPreload, debugger).GetStringAtIndex(0)) == "true";
  if (preloads) lldb::SBDebugger::SetInternalVariable(kPreload, "false", debugger);
  for (const Item& file : wanted) {
    if (files_.contains(file)) continue;
    const auto& [path, slide, probe] = file;
    const lldb::SBModule own = target_.ResolveLoadAddress(std::stoull(probe)).GetModule();
    if (own.IsValid() && replaced.contains({probe, "", ""})) remove(own);
    const lldb::SBError error =
        slide_module(target_, files_[file] = target_.AddModule(module_at(path)), std::stoull(slide));
    if (error.Fail())
      engine_.tell("symres: warning: LLDB did not take " + path + ": " + text_of(error.GetCString()) + "\n");
  }
  if (preloads) lldb::SBDebugger::SetInternalVariable(kPreload, "true", debugger);
}

// An address; or a module with a function or a link address.
lldb::SBBreakpoint Pupil::create_watch_point(const Item& place) {
  if (place[2].empty()) return target_.BreakpointCreateByAddress(std::stoull(place[0]));
  if (!place[1].empty()) return target_.BreakpointCreateByName(place[1].c_str(), place[0].c_str());
  // LLDB shares its modules, so this is the one that the process will have, as long as we keep it.
  lldb::SBModule& module = awaited_modules_.try_emplace(place[0], module_at(place[0])).first->second;
  lldb::SBAddress address = module.ResolveFileAddress(std::stoull(place[2]));
  return target_.BreakpointCreateBySBAddress(address);
}

void Pupil::set_watch_points(const std::set<Item>& wanted) {
  std::erase_if(watch_points_, [&](const auto& entry) {
    if (!wanted.contains(entry.first)) target_.BreakpointDelete(entry.second.GetID());
    return !wanted.contains(entry.first);
  });
  for (const Item& place : wanted) {
    if (watch_points_.contains(place)) continue;
    // A plugin cannot make internal breakpoints. This name keeps ours out of `breakpoint list` and
    // `breakpoint delete`.
    lldb::SBBreakpointName name(target_, kBreakpointName);
    name.SetAllowList(false);
    name.SetAllowDelete(false);
    name.SetAllowDisable(false);
    lldb::SBBreakpoint& point = watch_points_.emplace(place, create_watch_point(place)).first->second;
    point.AddName(kBreakpointName);
    point.SetCallback(on_hit_, baton_);
  }
}

// Returns how it was handled before.
Pupil::Handling Pupil::handle(lldb::SBUnixSignals& signals, const std::string& name, Handling handling) {
  const int number = signals.GetSignalNumberFromName(name.c_str());
  const Handling before{signals.GetShouldStop(number), signals.GetShouldNotify(number),
                        signals.GetShouldSuppress(number)};
  signals.SetShouldStop(number, handling.stops);
  signals.SetShouldNotify(number, handling.notifies);
  signals.SetShouldSuppress(number, handling.suppresses);
  return before;
}

void Pupil::set_signals(const std::set<Item>& wanted) {
  lldb::SBUnixSignals signals = target_.GetProcess().GetUnixSignals();
  if (!has_process(target_)) passed_signals_.clear();
  if (!has_process(target_) || std::ranges::equal(wanted, std::views::keys(passed_signals_))) return;
  for (const auto& [name, before] : std::exchange(passed_signals_, {})) handle(signals, name[0], before);
  for (const Item& name : wanted) passed_signals_[name] = handle(signals, name[0], {});
}

// The engine sends no path that has a quote, a backtick, a backslash or a control character.
void Pupil::add_source_paths(const std::set<Item>& wanted) {
  for (const Item& rule : wanted | std::views::reverse) {
    if (!source_paths_.insert(rule).second) continue;
    // LLDB spells the paths of a unit that looks built on Windows with backslashes, and those of others as
    // they come.
    std::string windows = rule[0];
    std::ranges::replace(windows, '/', '\\');
    for (const std::string& from : {rule[0], windows})
      command("settings append target.source-map '" + from + "' '" + rule[1] + "'");
  }
}

}  // namespace symres::plugin
