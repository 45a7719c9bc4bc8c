#pragma once

#include <map>
#include <memory>

#include "wine-support/logs/state/logged_module.hpp"
#include "wine-support/logs/text/thread_id.hpp"

namespace symres::wine {

using ModulePointer = std::shared_ptr<LoggedModule>;

// These limits are far above what runs at once. A log never says that a process has ended, so the least
// recently used ones are dropped.
inline constexpr size_t kMaxProcesses = 4096;
inline constexpr size_t kMaxModulesInProcess = 65536;

// Holds the modules that one process has at this point of the log.
class LoggedProcess {
 public:
  // Adds a module, which replaces any that it overlaps.
  void load(const ModulePointer& module);
  void unload(std::string_view path);
  // Drops the modules from before that line. Process ids are reused, also by the next run in the same log.
  void forget_before(uint64_t line);

  [[nodiscard]] const ModulePointer& at(RuntimeAddress address) const;
  [[nodiscard]] const ModulePointer& based_at(RuntimeAddress base) const;
  // Returns the module of that name, or null if there is none or more than one.
  [[nodiscard]] ModulePointer named(std::string_view name) const;
  [[nodiscard]] const std::map<RuntimeAddress, ModulePointer>& modules() const { return modules_; }

  [[nodiscard]] bool has_forgotten() const { return has_forgotten_; }

  std::string program;

 private:
  void forget_older_half();

  std::map<RuntimeAddress, ModulePointer> modules_;
  bool has_forgotten_ = false;
};

// Holds a log's processes by their ids. Without +pid, each thread stands for the process whose DLLs it
// loaded.
class Processes {
 public:
  struct Found {
    ModulePointer module;
    bool ambiguous = false;
    bool may_be_forgotten = false;
  };

  LoggedProcess& of(ThreadId id);
  void remove(ThreadId id);

  // Whether a process or a module was dropped at a limit.
  [[nodiscard]] bool has_forgotten() const;

  // Returns a counter that changes whenever a module is added.
  [[nodiscard]] uint64_t generation() const { return generation_; }
  void note_change() { ++generation_; }

  // Finds the module at an address in the thread's own process. If that process is unknown, all processes
  // that have a module there must agree.
  Found find(ThreadId id, RuntimeAddress address);
  // Returns the most recently loaded module that `wanted` accepts, in any process.
  [[nodiscard]] ModulePointer find_latest(const std::function<bool(const LoggedModule&)>& wanted) const;

 private:
  struct Entry {
    LoggedProcess process;
    uint64_t last_use = 0;
  };

  static uint64_t key_of(ThreadId id) { return id.process != 0 ? ThreadId{id.process}.key() : id.thread; }

  std::unordered_map<uint64_t, Entry> entries_;
  uint64_t uses_ = 0;
  bool has_dropped_process_ = false;
  uint64_t generation_ = 0;
};

}  // namespace symres::wine
