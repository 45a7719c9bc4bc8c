#pragma once

#include <map>
#include <memory>

#include "wine-support/logs/state/logged_module.hpp"
#include "wine-support/logs/text/thread_id.hpp"

namespace symres::wine {

using ModulePointer = std::shared_ptr<LoggedModule>;

// These are far above what runs at once. A log never says that a process has ended, so the idlest are
// dropped.
inline constexpr size_t kMaxProcesses = 4096;
inline constexpr size_t kMaxModulesInProcess = 65536;

// The modules that one process has at this point of the log.
class LoggedProcess {
 public:
  // It replaces whatever it overlaps.
  void load(const ModulePointer& module);
  void unload(std::string_view path);
  // Ids are used again, also by the next run in the same log.
  void forget_before(uint64_t line);

  [[nodiscard]] const ModulePointer& at(RuntimeAddress address) const;
  [[nodiscard]] const ModulePointer& based_at(RuntimeAddress base) const;
  // Null if there is none, or more than one.
  [[nodiscard]] ModulePointer named(std::string_view name) const;
  [[nodiscard]] const std::map<RuntimeAddress, ModulePointer>& modules() const { return modules_; }

  [[nodiscard]] bool has_forgotten() const { return has_forgotten_; }

  std::string program;

 private:
  void forget_older_half();

  std::map<RuntimeAddress, ModulePointer> modules_;
  bool has_forgotten_ = false;
};

// A process per id. Without +pid each thread stands for the process whose DLLs it loaded.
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

  // Changes whenever a module is added.
  [[nodiscard]] uint64_t generation() const { return generation_; }
  void note_change() { ++generation_; }

  // In the thread's own process, or if that is unknown, where all processes that have one agree.
  Found find(ThreadId id, RuntimeAddress address);
  // The most recently loaded module that `wanted` accepts, in any process.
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
