#include "wine-support/debugger/sync_planner.hpp"

#include "wine-support/debugger/companions.hpp"
#include "wine-support/install/installation.hpp"

namespace symres::wine {
namespace {

// Wine's loader has a `main` of its own, so breakpoints on that name must wait until Windows code is mapped.
constexpr const char* kLoaderMain = "main";

// Returns the loader if `program` is a preloader, and otherwise an empty string. Wine executes itself again
// through the preloader, so a debugger would start that next time, and it cannot run without the loader.
std::string program_to_start_instead_of(const std::string& program) {
  const std::string loader = loader_of_preloader(program).value_or("");
  return is_printable(loader) ? loader : "";
}

}  // namespace

protocol::DebuggerState SyncPlanner::plan_launch(const std::string& program,
                                                 const DebuggerSettings& settings) {
  protocol::DebuggerState state{
      .pending_breakpoints = {{std::string(kUnixLibrary), std::string(kMapFunction)}},
      .suspended_functions = {kLoaderMain},
      .passed_signals = signals_to_pass(settings.stop_at),
      .next_program = program_to_start_instead_of(program)};
  const std::string folder(folder_of(real_path(program)));
  for (const std::string& name : list_folder(folder)) {
    const std::string path = join_path(folder, name);
    if (!is_preloader(name) || real_path(path) != path) continue;
    const auto preloader = workspace_.modules().open(path);
    if (const auto end = preloader && cpu_of((*preloader)->image()) != nullptr
                             ? end_of_preloader((*preloader)->image())
                             : std::nullopt)
      state.pending_breakpoints.push_back({.module = path, .link_address = end->value});
  }
  return state;
}

protocol::DebuggerState SyncPlanner::plan(const Target& target, const DebuggerSettings& settings,
                                          bool at_internal_breakpoint) {
  // A download or a new setting may have brought symbols for a module that had none.
  const std::string search_key = fmt::format("{} {}", workspace_.downloader().download_count(),
                                             workspace_.modules().search_path().key());
  if (std::exchange(search_key_, search_key) != search_key) modules_.clear();

  const std::optional<Registers> hit = at_internal_breakpoint ? registers_at_breakpoint() : std::nullopt;
  protocol::DebuggerState state;
  StateBuilder(target, debugger_, workspace_, modules_)
      .add_modules(state, hit && unmap_breakpoint_ ? read_unmapping(*unmap_breakpoint_, *hit, *target.process)
                                                   : std::nullopt);
  module_count_ = state.files.size();
  if (debugger_.capabilities().needs_stack_switch_frame) add_stack_switch_file(target.space, state);
  if (!debugger_.target().core.empty() || !settings.auto_load) return state;

  find_breakpoints(target.space, settings.stop_at);
  for (const RuntimeAddress address : module_breakpoints_) state.breakpoints.push_back(address.value);
  if (unmap_breakpoint_) state.breakpoints.push_back(unmap_breakpoint_->address.value);
  for (const ExceptionBreakpoint& breakpoint : exception_breakpoints_) {
    state.breakpoints.push_back(breakpoint.address.value);
    if (hit && hit->pc() == breakpoint.address)
      state.exception = read_exception(breakpoint, *hit, *target.process);
  }
  state.passed_signals = signals_to_pass(settings.stop_at);
  // Under WoW64, which has two ntdll.dll modules, a debugger would copy the instruction to where 32-bit code
  // cannot reach it.
  state.steps_in_place = target.space.named("ntdll.dll").size() > 1;
  state.uses_windows_abi = !target.space.named("ntdll.dll").empty();
  add_startup_steps(target.space, state);
  return state;
}

// Returns the registers of the thread that hit an internal breakpoint, if it can matter which one that was.
std::optional<Registers> SyncPlanner::registers_at_breakpoint() {
  if (!unmap_breakpoint_ && exception_breakpoints_.empty()) return std::nullopt;
  const auto threads = debugger_.threads(false);
  return threads && threads->front().registers ? std::optional(*threads->front().registers) : std::nullopt;
}

void SyncPlanner::add_stack_switch_file(const AddressSpace& space, protocol::DebuggerState& state) {
  const auto address = stack_switch_address(space);
  if (!address) return;
  const Cpu& cpu = process_cpu(space);
  std::string& path = stack_switch_files_[cpu.machine];
  if (path.empty()) path = stack_switch_file(cpu).value_or("");
  if (!path.empty()) state.files.push_back({path, address->value - kStackSwitchOffset, address->value});
}

void SyncPlanner::find_breakpoints(const AddressSpace& space, StopAt stop_at) {
  std::string key = std::to_string(static_cast<int>(stop_at));
  for (const PlacedModule& placed : space.modules()) {
    if (may_hold_internal_breakpoints(placed.description().name)) key += module_key(placed);
  }
  if (std::exchange(breakpoints_key_, key) == key) return;
  module_breakpoints_ = module_change_breakpoints(space);
  exception_breakpoints_ = exception_breakpoints(space, stop_at);
  unmap_breakpoint_ =
      debugger_.capabilities().needs_unmap_breakpoint ? unmap_breakpoint(space) : std::nullopt;
}

void SyncPlanner::add_startup_steps(const AddressSpace& space, protocol::DebuggerState& state) {
  if (space.named("ntdll.dll").empty()) {
    state.suspended_functions = {kLoaderMain};
  } else if (!debugger_.capabilities().sees_launch && !debugger_.target().was_attached) {
    // This debugger will not ask before its next launch, so it is told now.
    state.next_program = program_to_start_instead_of(debugger_.target().program);
  }
}

}  // namespace symres::wine
