#include "wine-support/logs/processes.hpp"

namespace symres::wine {
namespace {

// Far above what runs at once. A log never says that a process has ended, so the idlest are dropped.
constexpr size_t kMaxProcesses = 256;
constexpr size_t kMaxModulesInProcess = 4096;

const ModulePointer kNoModule;

}  // namespace

void LoggedProcess::load(const ModulePointer& module) {
  const RuntimeAddress base = module->base().value_or(RuntimeAddress());
  if (const ModulePointer under = at(base); under && under->has_size())
    modules_.erase(under->base().value_or(base));
  auto inside = modules_.upper_bound(base);
  while (module->has_size() && inside != modules_.end() && module->may_hold(inside->first))
    inside = modules_.erase(inside);
  if (modules_.size() >= kMaxModulesInProcess) modules_.erase(modules_.begin());
  modules_[base] = module;
}

void LoggedProcess::unload(std::string_view path) {
  std::erase_if(modules_,
                [&](const auto& entry) { return equal_ignoring_case(entry.second->logged_as, path); });
}

void LoggedProcess::forget_before(uint64_t line) {
  std::erase_if(modules_, [&](const auto& entry) {
    return entry.second->first_line < line && !entry.second->is_named("ntdll");
  });
}

const ModulePointer& LoggedProcess::at(RuntimeAddress address) const {
  const auto after = modules_.upper_bound(address);
  return after != modules_.begin() && std::prev(after)->second->may_hold(address) ? std::prev(after)->second
                                                                                  : kNoModule;
}

const ModulePointer& LoggedProcess::based_at(RuntimeAddress base) const {
  const auto found = modules_.find(base);
  return found == modules_.end() ? kNoModule : found->second;
}

ModulePointer LoggedProcess::named(std::string_view name) const {
  ModulePointer found;
  for (const auto& [base, module] : modules_) {
    if (!module->is_named(name)) continue;
    if (found) return nullptr;
    found = module;
  }
  return found;
}

LoggedProcess& Processes::of(ThreadId id) {
  if (entries_.size() >= kMaxProcesses && !entries_.contains(key_of(id))) {
    // Threads that loaded nothing go first.
    entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& entry) {
      return std::pair(!entry.second.process.modules().empty(), entry.second.last_use);
    }));
  }
  Entry& entry = entries_[key_of(id)];
  entry.last_use = ++uses_;
  return entry.process;
}

void Processes::remove(ThreadId id) { entries_.erase(key_of(id)); }

Processes::Found Processes::find(ThreadId id, RuntimeAddress address) {
  const LoggedProcess& own = of(id);
  Found found{own.at(address)};
  if (id.process != 0) return found;
  // A thread that loaded a program knows its process, but not what that process's other threads loaded.
  const bool knows_process = !own.program.empty();
  const ModulePointer mine = found.module;
  for (const auto& [key, entry] : entries_) {
    const ModulePointer& other = entry.process.at(address);
    if (!other || (knows_process && !entry.process.program.empty())) continue;
    if (!found.module || other->base() > found.module->base()) {
      found = {other};
    } else if (other->base() == found.module->base() && found.module != mine) {
      found.ambiguous |= !equal_ignoring_case(other->logged_as, found.module->logged_as);
      if (other->first_line > found.module->first_line) found.module = other;
    }
  }
  if (found.ambiguous) found.module = nullptr;
  return found;
}

ModulePointer Processes::find_latest(const std::function<bool(const LoggedModule&)>& wanted) const {
  ModulePointer latest;
  for (const auto& [key, entry] : entries_) {
    for (const auto& [base, module] : entry.process.modules()) {
      if ((!latest || module->first_line > latest->first_line) && wanted(*module)) latest = module;
    }
  }
  return latest;
}

}  // namespace symres::wine
