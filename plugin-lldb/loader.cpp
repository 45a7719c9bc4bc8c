#include "plugin-lldb/loader.hpp"

#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBFrame.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBSymbolContextList.h>
#include <lldb/API/SBValue.h>

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <utility>

#include "plugin-lldb/command_rewriting.hpp"
#include "plugin-lldb/expression_memory.hpp"
#include "plugin-lldb/host_check.hpp"
#include "plugin-lldb/partial_values.hpp"
#include "plugin-lldb/user_breakpoints.hpp"

namespace symres::plugin {
namespace {

constexpr std::array kCommandsThatNeedSymbols = {"breakpoint set",      "frame info",
                                                 "frame select",        "frame variable",
                                                 "process continue",    "process status",
                                                 "source info",         "source list",
                                                 "target modules list", "target modules lookup",
                                                 "target variable",     "thread continue",
                                                 "thread info",         "thread list",
                                                 "thread select",       "thread step-in",
                                                 "thread step-inst",    "thread step-inst-over",
                                                 "thread step-out",     "thread step-over",
                                                 "thread until",        "type lookup"};

bool is_core(lldb::SBProcess process) { return text_of(process.GetPluginName()) == "elf-core"; }

bool is_in_lldb_dap() { return std::string_view(program_invocation_short_name).starts_with("lldb-dap"); }

// For each backtrace, lldb-dap 19 calls this function if any module has it. From 32-bit code that would crash
// the program.
void remove_cxx_runtimes(lldb::SBTarget& target) {
  lldb::SBSymbolContextList found = target.FindSymbols("__cxa_current_exception_type", lldb::eSymbolTypeCode);
  for (uint32_t i = 0; i < found.GetSize(); ++i) target.RemoveModule(found.GetContextAtIndex(i).GetModule());
}

// Makes LLDB drop its cached frames. lldb-dap 22 can look at a thread as it leaves an internal breakpoint,
// and then shows those frames at the next stop.
void drop_stale_frames(lldb::SBProcess process) {
  for (uint32_t i = 0; i < process.GetNumThreads(); ++i) {
    lldb::SBFrame frame = process.GetThreadAtIndex(i).GetFrameAtIndex(0);
    const uint64_t pc = frame.FindRegister("pc").GetValueAsUnsigned(frame.GetPC());
    if (pc != frame.GetPC()) frame.SetPC(pc);
  }
}

}  // namespace

void Loader::hook_commands() {
  lldb::SBCommandInterpreter interpreter = engine_.debugger().GetCommandInterpreter();
  for (const char* name : kCommandsThatNeedSymbols)
    interpreter.SetCommandOverrideCallback(name, before_command, this);
  for (const char* name : {"expression", "dwim-print"})
    interpreter.SetCommandOverrideCallback(name, before_expression, this);
  interpreter.SetCommandOverrideCallback("disassemble", before_disassembly, this);
  interpreter.SetCommandOverrideCallback("memory read", before_memory_read, this);
  interpreter.SetCommandOverrideCallback("process connect", before_connection, this);
  interpreter.SetCommandOverrideCallback("process launch", before_launch, this);
  interpreter.SetCommandOverrideCallback("thread backtrace", before_backtrace, this);
}

bool Loader::has_wine_file(TargetState& followed) const {
  lldb::SBTarget& target = followed.target;
  const auto is_wines = [&](const std::string& name) {
    return std::ranges::any_of(wine_file_patterns_, [&](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    });
  };
  for (uint32_t i = 0; i < target.GetNumModules(); ++i) {
    if (is_wines(text_of(target.GetModuleAtIndex(i).GetFileSpec().GetFilename()))) return true;
  }
  if (!has_process(target) || text_of(target.GetProcess().GetPluginName()) != "gdb-remote") return false;
  const std::string path = "/proc/" + std::to_string(target.GetProcess().GetProcessID()) + "/maps";
  std::stringstream maps;
  if (followed.server.is_remote()) {
    maps << followed.server.read_text(path);
  } else {
    maps << std::ifstream(path).rdbuf();
  }
  for (std::string line; std::getline(maps, line);) {
    if (is_wines(line.substr(line.rfind('/') + 1))) return true;
  }
  return false;
}

Loader::TargetState* Loader::follow(lldb::SBTarget target) {
  followed_.remove_if([](const TargetState& followed) { return !followed.target.IsValid(); });
  if (!target.IsValid()) return nullptr;
  auto found = std::ranges::find(followed_, target, &TargetState::target);
  if (found == followed_.end())
    found = followed_.insert(
        found, {target, StateApplier(engine_, target, on_internal_breakpoint, this), Server(target)});
  const uint32_t process = has_process(target) ? target.GetProcess().GetUniqueID() : 0;
  if (const uint32_t previous = std::exchange(found->process, process); previous != process) {
    found->stop = 0;
    found->has_given_up = found->was_asked = false;
    // The old state's addresses mean nothing in the next process.
    found->lost_step.forget();
    if (previous != 0) found->applier.apply({});
  }
  return &*found;
}

void Loader::apply(TargetState& followed, const std::optional<protocol::DebuggerState>& state, bool goes_on) {
  working_ = true;
  if (state) {
    followed.applier.apply(*state, goes_on);
  } else {
    followed.applier.apply_postponed(goes_on);
  }
  if (state && state->is_wow64 && is_in_lldb_dap()) remove_cxx_runtimes(followed.target);
  working_ = false;
}

bool Loader::sync(TargetState& followed, const protocol::Message& request, const lldb::SBThread& thread,
                  bool goes_on) {
  if (working_ || followed.has_given_up || engine_.settings()["auto-load"] == "off") return false;
  // Asking a server costs round trips, so a remote process is asked once.
  if (!followed.is_wine && !(followed.was_asked && followed.server.is_remote()))
    followed.is_wine = has_wine_file(followed);
  followed.was_asked = has_process(followed.target);
  if (!followed.is_wine) return false;
  QueryContext subject = followed.subject_at(thread);
  const Outcome outcome = engine_.run(request, subject);
  apply(followed, outcome.state, goes_on);
  followed.has_given_up = !outcome.succeeded && has_process(followed.target);
  engine_.tell(outcome.output + outcome.diagnostics);
  if (followed.has_given_up)
    engine_.tell(
        "symres: warning: symbol loading has stopped for this process; run `symres load` to resume\n");
  return outcome.succeeded;
}

Loader::TargetState* Loader::sync_selected() {
  TargetState* followed = working_ ? nullptr : follow(engine_.debugger().GetSelectedTarget());
  if (followed == nullptr) return nullptr;
  lldb::SBProcess process = followed->target.GetProcess();
  if (has_process(followed->target) && process.GetState() != lldb::eStateStopped) return nullptr;
  if (const uint32_t stop = process.GetStopID() + 1; std::exchange(followed->stop, stop) != stop) {
    followed->lost_step.forget();
    sync(*followed, to_message(protocol::Sync()), process.GetSelectedThread());
  }
  return followed;
}

void Loader::prepare_launch(TargetState& followed) {
  followed.applier.apply({});
  followed.process = 0;  // A process that still runs is about to be killed.
  // Wine executes itself again as it starts.
  lldb::SBDebugger::SetInternalVariable("target.process.stop-on-exec", "false",
                                        engine_.debugger().GetInstanceName());
}

bool Loader::before_command(void* loader, const char** /*words*/) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  self.sync_selected();
  return false;
}

bool Loader::before_expression(void* loader, const char** words) {
  auto& self = *static_cast<Loader*>(loader);
  std::unique_lock lock(self.mutex_);
  TargetState* followed = self.sync_selected();
  if (followed == nullptr) return false;
  const protocol::DebuggerState& state = followed->applier.state();
  lldb::SBProcess process = followed->target.GetProcess();
  if (followed->is_wine && is_core(process)) {
    if (const auto refusal =
            why_result_is_partial(words[0], process.GetSelectedThread().GetSelectedFrame())) {
      self.engine_.tell(*refusal);
      return true;
    }
  }
  if (followed->is_wine && state.system_call_selector == 0) absorb_pending_stop(process);
  if (!state.is_wow64 && !is_above_unix_code(followed->target, state)) return false;
  const auto command = without_running_code(
      words[0], state.is_wow64 ? process.GetSelectedThread().GetSelectedFrame() : lldb::SBFrame());
  lock.unlock();
  if (command) run_instead(self.engine_.debugger(), *command);
  return command.has_value();
}

bool Loader::before_memory_read(void* loader, const char** words) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  // The command that this hook runs comes here again, and must pass.
  TargetState* followed = self.working_ ? nullptr : self.follow(self.engine_.debugger().GetSelectedTarget());
  if (followed == nullptr || !followed->is_wine || !is_core(followed->target.GetProcess())) return false;
  self.working_ = true;
  const auto refusal = read_whole_memory(self.engine_.debugger(), words);
  self.working_ = false;
  if (refusal) self.engine_.tell(*refusal);
  return true;
}

bool Loader::before_disassembly(void* loader, const char** words) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  TargetState* followed = self.sync_selected();
  const auto command = followed == nullptr
                           ? std::nullopt
                           : disassemble_as_x86(followed->target, followed->applier.state(), words);
  if (command) run_instead(self.engine_.debugger(), *command);
  return command.has_value();
}

bool Loader::before_connection(void* loader, const char** words) {
  constexpr std::string_view kScheme = "connect://";
  auto& self = *static_cast<Loader*>(loader);
  lldb::SBDebugger debugger = self.engine_.debugger();
  lldb::SBTarget earlier = debugger.GetSelectedTarget();
  if (has_process(earlier) || self.engine_.settings()["auto-load"] == "off") return false;
  std::unique_ptr<Relay> relay;
  std::string command;
  for (const char** word = words; *word != nullptr; ++word) {
    const bool is_url = !relay && std::string_view(*word).starts_with(kScheme);
    if (is_url) relay = Relay::connect(*word + kScheme.size());
    command += (word < words + 2 ? *word : quoted_word(is_url && relay ? relay->url() : *word)) + " ";
  }
  // LLDB reports a failure to connect in its own words.
  if (!relay) return false;
  run_instead(debugger, command);
  const std::scoped_lock lock(self.mutex_);
  if (TargetState* followed = self.follow(debugger.GetSelectedTarget()))
    followed->server.set_relay(std::move(relay));
  return true;
}

bool Loader::before_launch(void* loader, const char** words) {
  auto& self = *static_cast<Loader*>(loader);
  std::unique_lock lock(self.mutex_);
  TargetState* followed = self.follow(self.engine_.debugger().GetSelectedTarget());
  if (followed == nullptr || !self.has_wine_file(*followed)) return false;
  if (self.engine_.settings()["auto-load"] != "off") {
    followed->has_given_up = false;
    self.prepare_launch(*followed);
    self.sync(*followed, to_message(protocol::PrepareLaunch{path_of(followed->target.GetExecutable())}), {});
  }
  const auto command = put_program_first(followed->target, words);
  // Internal breakpoints are hit before the command returns.
  lock.unlock();
  if (command) run_instead(self.engine_.debugger(), *command);
  return command.has_value();
}

bool Loader::before_backtrace(void* loader, const char** /*words*/) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  TargetState* followed = self.sync_selected();
  if (followed == nullptr || followed->applier.modules().empty()) return false;
  QueryContext subject = followed->selection();
  self.engine_.tell(self.engine_.run(to_message(protocol::CheckBacktrace()), subject).diagnostics);
  return false;
}

bool Loader::on_internal_breakpoint(void* loader, lldb::SBProcess& process, lldb::SBThread& thread,
                                    lldb::SBBreakpointLocation& /*place*/) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  TargetState* followed = self.follow(process.GetTarget());
  if (followed == nullptr) return false;
  followed->lost_step.notice(thread, on_return_to_step, loader);
  // When a newer LLDB goes on by itself, it looks at the thread once more. It keeps those frames until the
  // next stop, and a step then misses its end. That does not happen if we resume the process.
  constexpr long kFirstToKeepStaleFrames = 21;
  const bool needs_resuming = host_version() >= kFirstToKeepStaleFrames && is_only_internal_hit(thread);
  // An IDE can set a breakpoint while the process runs.
  const auto places = is_in_lldb_dap() ? std::nullopt : user_breakpoints(followed->target);
  const protocol::Sync request{.at_internal_breakpoint = true,
                               .may_defer = places.has_value(),
                               .user_breakpoints = places.value_or(std::vector<std::string>())};
  if (!self.sync(*followed, to_message(request), thread, true)) return false;
  if ((is_in_lldb_dap() || followed->applier.state().expects_stop) &&
      !std::exchange(followed->has_stop_hook, true))
    followed->applier.command("target stop-hook add -o 'symres refresh'");
  for (uint32_t i = 0; followed->applier.state().resumes_alone && i < process.GetNumThreads(); ++i) {
    if (lldb::SBThread other = process.GetThreadAtIndex(i); other != thread) other.Suspend();
  }
  if (followed->applier.state().stays_stopped) return true;
  if (needs_resuming) process.Continue();
  return false;
}

bool Loader::on_return_to_step(void* loader, lldb::SBProcess& process, lldb::SBThread& thread,
                               lldb::SBBreakpointLocation& /*place*/) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  TargetState* followed = self.follow(process.GetTarget());
  return followed == nullptr || followed->lost_step.finish(thread);
}

void Loader::refresh() {
  const std::scoped_lock lock(mutex_);
  drop_stale_frames(engine_.debugger().GetSelectedTarget().GetProcess());
  TargetState* followed = sync_selected();
  if (followed != nullptr && followed->applier.state().system_call_selector == 0)
    absorb_pending_stop(followed->target.GetProcess());
}

Outcome Loader::run(const std::vector<std::string>& words) {
  std::unique_lock lock(mutex_);
  lldb::SBTarget target = engine_.debugger().GetSelectedTarget();
  TargetState* selected = follow(target);
  QueryContext subject = selected != nullptr ? selected->selection() : QueryContext();
  // The command may download symbols, so the next one has to sync again.
  for (TargetState& each : followed_) each.stop = 0;
  // An expression may run into an internal breakpoint.
  lock.unlock();
  Outcome outcome = engine_.run(to_message(protocol::RunCommand{words}), subject);
  lock.lock();
  if (TargetState* followed = outcome.state ? follow(target) : nullptr) {
    followed->is_wine = true;
    followed->has_given_up = false;
    if (!has_process(target)) prepare_launch(*followed);
    apply(*followed, outcome.state, false);
  }
  return outcome;
}

void Loader::apply_settings() {
  const std::scoped_lock lock(mutex_);
  for (TargetState& followed : followed_) {
    followed.stop = 0;
    if (engine_.settings()["auto-load"] == "off") followed.applier.stop_following();
  }
  sync_selected();
}

}  // namespace symres::plugin
