#include "wine-support/logs/state/log_state.hpp"

namespace symres::wine {

LogAddress LogState::address_on_line(LogContext context, AddressKind kind, ThreadId thread,
                                     RuntimeAddress address) {
  LogAddress logged{.line = line_, .context = context, .kind = kind, .thread = thread, .address = address};
  const Processes::Found found = processes_.find(thread, address);
  logged.place_in(found.module);
  if (found.ambiguous)
    logged.why_no_module =
        "processes have different modules here, and without +pid the log does not say whose thread this is";
  if (found.module || found.ambiguous || address.value < kImageAlignment) return logged;
  logged.why_no_module = processes_.generation() == 0 ? "the log does not say what is loaded here; trace "
                                                        "with +loaddll, or give the module with -e FILE@BASE"
                                                      : "not in any module that the log lists";
  if (found.may_be_forgotten)
    logged.why_no_module =
        "the log has more processes or modules than symres keeps, and this one may have been dropped";
  return logged;
}

std::set<std::string> LogState::limits_hit() const {
  std::set<std::string> limits = limits_hit_;
  if (processes_.has_forgotten())
    limits.insert(
        fmt::format("it has more than {} processes, or {} modules in one, so the oldest were dropped",
                    kMaxProcesses, kMaxModulesInProcess));
  return limits;
}

void LogState::add(LogAddress logged) {
  in_order_ &= waiting_.empty() || waiting_.back().line <= logged.line;
  waiting_.push_back(std::move(logged));
}

void LogState::reassign_modules(ThreadId thread, const LoggedProcess& modules) {
  const auto place = [&](LogAddress& logged) {
    const bool same_process = thread.process != 0 && logged.thread.process == thread.process;
    if (!logged.address || !logged.may_be_reassigned ||
        (!same_process && logged.thread.thread != thread.thread))
      return;
    const ModulePointer& better = modules.at(*logged.address);
    if (better && (!logged.module || (!logged.module->has_size() && better->base() > logged.module->base())))
      logged.place_in(better);
  };
  std::ranges::for_each(waiting_, place);
  if (LoggedException* exception = exceptions_.current(thread))
    std::ranges::for_each(exception->stack, place);
  if (LoggedException* crash = exceptions_.last_fatal(); crash != nullptr && !crash->has_report)
    std::ranges::for_each(crash->stack, place);
}

void LogState::end_process(ThreadId thread) {
  processes_.remove(with_process(thread));
  for (LogAddress& logged : waiting_) {
    if (logged.thread.thread == thread.thread ||
        (thread.process != 0 && logged.thread.process == thread.process))
      logged.may_be_reassigned = false;
  }
}

void LogState::note_thread(ThreadId thread) {
  constexpr size_t kMaxKnownThreads = 1 << 16;
  if (thread.process == 0 || std::exchange(last_thread_, thread).key() == thread.key()) return;
  if (process_of_thread_.size() >= kMaxKnownThreads) process_of_thread_.clear();
  process_of_thread_[thread.thread] = thread.process;
}

ThreadId LogState::with_process(ThreadId thread) const {
  const auto known = process_of_thread_.find(thread.thread);
  return {known == process_of_thread_.end() ? 0 : known->second, thread.thread};
}

void LogState::keep_report_modules(LoggedProcess modules) {
  report_modules_ = std::move(modules);
  last_report_line_ = line_;
  // What follows may be from another machine.
  installations_ = std::make_shared<InstallationEvidence>();
  processes_.note_change();
}

ModulePointer LogState::make_module(std::string_view name, std::optional<RuntimeAddress> base) {
  auto module = std::make_shared<LoggedModule>(std::string(name), base, installations_);
  module->first_line = line_;
  if (!proton_build_.empty()) module->add(clue::ProtonBuild{proton_build_});
  processes_.note_change();
  return module;
}

ModulePointer LogState::module_at_base(ThreadId thread, std::string_view name, RuntimeAddress base) {
  ModulePointer known = processes_.find(thread, base).module;
  if (known && known->base() == base && (name.empty() || known->is_named(name))) return known;
  LoggedProcess& process = processes_.of(thread);
  ModulePointer module = make_module(name, base);
  module->request.program = process.program;
  process.load(module);
  reassign_modules(thread, process);
  return module;
}

ModulePointer LogState::module_named(std::string_view name) {
  constexpr size_t kMaxNames = 1024;
  if (by_name_.size() >= kMaxNames) by_name_.clear();
  auto [entry, added] = by_name_.try_emplace(std::string(name));
  // Searching every process for each of many lines would be slow.
  if (added || entry->second.generation != processes_.generation()) {
    ModulePointer loaded =
        processes_.find_latest([&](const LoggedModule& module) { return module.is_named(name); });
    const ModulePointer listed = report_modules_.named(name);
    if (listed && (!loaded || loaded->first_line < last_report_line_)) loaded = listed;
    if (loaded) entry->second.module = std::move(loaded);
    if (!entry->second.module) {
      entry->second.module = std::make_shared<LoggedModule>(std::string(name), std::nullopt, installations_);
      if (!proton_build_.empty()) entry->second.module->add(clue::ProtonBuild{proton_build_});
    }
    entry->second.generation = processes_.generation();
  }
  return entry->second.module;
}

std::vector<LogAddress>& LogState::waiting() {
  if (!std::exchange(in_order_, true)) std::ranges::stable_sort(waiting_, {}, &LogAddress::line);
  return waiting_;
}

}  // namespace symres::wine
