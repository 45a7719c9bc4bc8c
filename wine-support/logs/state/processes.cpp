#include "wine-support/logs/state/processes.hpp"

namespace symres::wine {
namespace {

const ModulePointer kNoModule;

}  // namespace

void LoggedProcess::load(const ModulePointer& module) {
  const RuntimeAddress base = module->base().value_or(RuntimeAddress());
  if (const ModulePointer under = at(base); under && under->has_size())
    modules_.erase(under->base().value_or(base));
  auto inside = modules_.upper_bound(base);
  while (module->has_size() && inside != modules_.end() && module->may_hold(inside->first))
    inside = modules_.erase(inside);
  if (modules_.size() >= kMaxModulesInProcess) forget_older_half();
  modules_[base] = module;
}

// Drops the older half of the modules, but keeps the earliest ones. Those are the program and the DLLs that
// it links to, which stay loaded to the end.
void LoggedProcess::forget_older_half() {
  constexpr ptrdiff_t kKeptFromStart = 1024;
  std::vector<std::pair<uint64_t, RuntimeAddress>> by_age;
  by_age.reserve(modules_.size());
  for (const auto& [base, module] : modules_) by_age.emplace_back(module->first_line, base);
  std::ranges::sort(by_age);
  std::for_each(by_age.begin() + kKeptFromStart, by_age.begin() + (std::ssize(by_age) / 2),
                [&](const auto& old) { modules_.erase(old.second); });
  has_forgotten_ = true;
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
    has_dropped_process_ = true;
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

bool Processes::has_forgotten() const {
  return has_dropped_process_ || std::ranges::any_of(entries_, [](const auto& entry) {
           return entry.second.process.has_forgotten();
         });
}

Processes::Found Processes::find(ThreadId id, RuntimeAddress address) {
  static const LoggedProcess no_process;
  const auto known = entries_.find(key_of(id));
  if (known != entries_.end()) known->second.last_use = ++uses_;
  const LoggedProcess& own = known != entries_.end() ? known->second.process : no_process;
  Found found{.module = own.at(address),
              .may_be_forgotten = own.has_forgotten() || (has_dropped_process_ && own.program.empty())};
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
