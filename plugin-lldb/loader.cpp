#include "plugin-lldb/loader.hpp"

#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBFrame.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBValue.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>

namespace symres::plugin {
namespace {

constexpr uint32_t kFramesLookedAt = 1000;

constexpr std::array kCommandsThatNeedSymbols = {"breakpoint set",
                                                 "disassemble",
                                                 "expression",
                                                 "dwim-print",
                                                 "frame info",
                                                 "frame select",
                                                 "frame variable",
                                                 "process continue",
                                                 "process status",
                                                 "source info",
                                                 "source list",
                                                 "target modules list",
                                                 "target modules lookup",
                                                 "target variable",
                                                 "thread continue",
                                                 "thread info",
                                                 "thread list",
                                                 "thread select",
                                                 "thread step-in",
                                                 "thread step-inst",
                                                 "thread step-inst-over",
                                                 "thread step-out",
                                                 "thread step-over",
                                                 "thread until"};

std::string program_name(lldb::SBTarget& target) { return text_of(target.GetExecutable().GetFilename()); }

bool is_preloader(const std::string& name) {
  return name.starts_with("wine") && name.find("-preloader") != std::string::npos;
}

bool looks_like_wine(lldb::SBTarget& target) {
  const std::string name = program_name(target);
  if (name == "wine" || name == "wine64" || is_preloader(name) ||
      target.FindModule(lldb::SBFileSpec("ntdll.so", false)).IsValid())
    return true;
  if (!has_process(target) || text_of(target.GetProcess().GetPluginName()) != "gdb-remote") return false;
  std::ifstream maps("/proc/" + std::to_string(target.GetProcess().GetProcessID()) + "/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with("/ntdll.so")) return true;
  }
  return false;
}

bool is_in_lldb_dap() { return std::string_view(program_invocation_short_name).starts_with("lldb-dap"); }

// lldb-dap 22 can look at a thread as it leaves a watch point, and then shows those frames at the next stop.
void drop_stale_frames(lldb::SBProcess process) {
  for (uint32_t i = 0; i < process.GetNumThreads(); ++i) {
    lldb::SBFrame frame = process.GetThreadAtIndex(i).GetFrameAtIndex(0);
    const uint64_t pc = frame.FindRegister("pc").GetValueAsUnsigned(frame.GetPC());
    if (pc != frame.GetPC()) frame.SetPC(pc);
  }
}

}  // namespace

void Loader::watch_commands() {
  lldb::SBCommandInterpreter interpreter = engine_.debugger().GetCommandInterpreter();
  for (const char* name : kCommandsThatNeedSymbols)
    interpreter.SetCommandOverrideCallback(name, before_command, this);
  interpreter.SetCommandOverrideCallback("process launch", before_launch, this);
  interpreter.SetCommandOverrideCallback("thread backtrace", before_backtrace, this);
}

Loader::Followed* Loader::follow(lldb::SBTarget target) {
  followed_.remove_if([](const Followed& followed) { return !followed.target.IsValid(); });
  if (!target.IsValid()) return nullptr;
  auto found = std::ranges::find(followed_, target, &Followed::target);
  if (found == followed_.end())
    found = followed_.insert(found, {target, Pupil(engine_, target, on_watch_point, this)});
  const uint32_t process = has_process(target) ? target.GetProcess().GetUniqueID() : 0;
  if (const uint32_t previous = std::exchange(found->process, process); previous != process) {
    found->stop = 0;
    found->has_given_up = false;
    // Its addresses mean nothing in the next process.
    if (previous != 0) found->pupil.learn({});
  }
  return &*found;
}

Outcome Loader::take_lesson(Followed& followed, const std::vector<std::string>& words,
                            const lldb::SBThread& thread) {
  Subject subject{followed.target, thread, followed.pupil.modules()};
  working_ = true;
  Outcome outcome = engine_.run(words, subject);
  if (outcome.lesson) followed.pupil.learn(*outcome.lesson);
  working_ = false;
  followed.has_given_up = !outcome.succeeded && has_process(followed.target);
  return outcome;
}

bool Loader::sync(Followed& followed, const std::vector<std::string>& words, const lldb::SBThread& thread) {
  if (working_ || followed.has_given_up || engine_.settings()["auto-load"] == "off") return false;
  followed.is_wine = followed.is_wine || looks_like_wine(followed.target);
  if (!followed.is_wine) return false;
  const Outcome outcome = take_lesson(followed, words, thread);
  engine_.tell(outcome.complaints);
  if (followed.has_given_up)
    engine_.tell(
        "symres: warning: symbols are no longer loaded for this process; `symres load` resumes that\n");
  return outcome.succeeded;
}

Loader::Followed* Loader::sync_selected() {
  Followed* followed = working_ ? nullptr : follow(engine_.debugger().GetSelectedTarget());
  if (followed == nullptr) return nullptr;
  lldb::SBProcess process = followed->target.GetProcess();
  if (process.GetState() != lldb::eStateStopped) return nullptr;
  if (const uint32_t stop = process.GetStopID() + 1; std::exchange(followed->stop, stop) != stop)
    sync(*followed, {"sync"}, process.GetSelectedThread());
  return followed;
}

// Wine executes itself again, and LLDB would then launch the preloader, which cannot do without the loader.
void Loader::prepare_launch(Followed& followed) {
  lldb::SBTarget& target = followed.target;
  followed.pupil.learn({});
  followed.process = 0;  // One that still runs is about to be killed.
  if (is_preloader(program_name(target)) && !followed.program.empty()) {
    for (uint32_t count = target.GetNumModules(); count > 0; --count)
      target.RemoveModule(target.GetModuleAtIndex(count - 1));
    target.AddModule(followed.program.c_str(), nullptr, nullptr);
  }
  followed.program = path_of(target.GetExecutable());
  lldb::SBDebugger::SetInternalVariable("target.process.stop-on-exec", "false",
                                        engine_.debugger().GetInstanceName());
}

bool Loader::before_command(void* loader, const char** /*words*/) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  self.sync_selected();
  return false;
}

bool Loader::before_launch(void* loader, const char** /*words*/) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  Followed* followed = self.follow(self.engine_.debugger().GetSelectedTarget());
  if (followed == nullptr || self.engine_.settings()["auto-load"] == "off" ||
      !looks_like_wine(followed->target))
    return false;
  followed->has_given_up = false;
  self.prepare_launch(*followed);
  self.sync(*followed, {"sync", "before-launch", followed->program}, {});
  return false;
}

bool Loader::before_backtrace(void* loader, const char** /*words*/) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  Followed* followed = self.sync_selected();
  if (followed == nullptr || followed->pupil.modules().empty()) return false;
  Subject subject = selection_in(followed->target);
  std::vector<std::string> words = {"compare"};
  for (uint32_t i = 0; i < kFramesLookedAt && subject.thread.GetFrameAtIndex(i).IsValid(); ++i)
    words.push_back(std::to_string(subject.thread.GetFrameAtIndex(i).GetPC()));
  self.engine_.tell(self.engine_.run(words, subject).complaints);
  return false;
}

bool Loader::on_watch_point(void* loader, lldb::SBProcess& process, lldb::SBThread& thread,
                            lldb::SBBreakpointLocation& /*place*/) {
  auto& self = *static_cast<Loader*>(loader);
  const std::scoped_lock lock(self.mutex_);
  Followed* followed = self.follow(process.GetTarget());
  if (followed == nullptr || !self.sync(*followed, {"sync", "at-watch-point"}, thread)) return false;
  const bool stops = followed->pupil.exception().has_value();
  // LLDB 22 forgets a frame that is selected here, and keeps one that a stop hook selects.
  if ((stops || is_in_lldb_dap()) && !std::exchange(followed->has_stop_hook, true))
    followed->pupil.command("target stop-hook add -o 'symres select-fault'");
  if (!stops) return false;
  self.engine_.tell(followed->pupil.exception()->description + "\n");
  followed->fault = {thread, followed->pupil.exception()->frame};
  return true;
}

void Loader::select_fault() {
  const std::scoped_lock lock(mutex_);
  Followed* followed = follow(engine_.debugger().GetSelectedTarget());
  if (followed == nullptr) return;
  if (is_in_lldb_dap()) drop_stale_frames(followed->target.GetProcess());
  const auto fault = std::exchange(followed->fault, std::nullopt);
  if (!fault) return;
  auto [thread, pc] = *fault;
  for (uint32_t i = 0; i < kFramesLookedAt && thread.GetFrameAtIndex(i).IsValid(); ++i) {
    if (thread.GetFrameAtIndex(i).GetPC() != pc) continue;
    thread.SetSelectedFrame(i);
    break;
  }
}

Outcome Loader::run(const std::vector<std::string>& words) {
  std::unique_lock lock(mutex_);
  lldb::SBTarget target = engine_.debugger().GetSelectedTarget();
  Subject subject = selection_in(target);
  Followed* followed = words.front() == "load" ? follow(target) : nullptr;
  if (followed == nullptr) {
    for (Followed& each : followed_) each.stop = 0;  // It may download symbols.
    lock.unlock();                                   // An expression may run into a watch point.
    return engine_.run(words, subject);
  }
  followed->is_wine = true;
  if (!has_process(target)) prepare_launch(*followed);
  return take_lesson(*followed, words, subject.thread);
}

void Loader::apply_settings() {
  const std::scoped_lock lock(mutex_);
  for (Followed& followed : followed_) {
    followed.stop = 0;
    if (engine_.settings()["auto-load"] == "off") followed.pupil.stop_watching();
  }
  sync_selected();
}

}  // namespace symres::plugin
