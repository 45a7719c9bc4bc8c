#pragma once

#include <map>

#include "cli/debugger.hpp"
#include "core/process/live_process.hpp"

namespace symres::cli {

// A process under the debugger. Its memory comes through the debugger, which may read what the
// engine may not, and hides its own breakpoints. It is kept for one command, so it is for one stop.
class DebuggedProcess final : public Process {
 public:
  DebuggedProcess(Debugger& debugger, const Debugger::Target& target);

  Result<std::vector<Mapping>> mappings() override;
  std::string read(RuntimeAddress address, uint64_t size) override;
  std::vector<std::string> paths_to(const Mapping& mapping) override;
  Result<std::vector<Thread>> threads(bool all) override { return debugger_.threads(all); }
  std::string root() override { return local_ ? local_->root() : ""; }
  std::optional<std::time_t> start_time() override { return local_ ? local_->start_time() : std::nullopt; }
  std::string perf_map() override { return local_ ? local_->perf_map() : ""; }
  std::string variable(std::string_view name) override { return local_ ? local_->variable(name) : ""; }

 private:
  Debugger& debugger_;
  std::optional<LiveProcess> local_;
  std::map<uint64_t, std::string> pages_;  // Empty where unreadable
};

}  // namespace symres::cli
