#pragma once

#include "cli/debugger.hpp"
#include "core/process/live_process.hpp"

namespace symres::cli {

// A process under the debugger. Its memory comes through the debugger, which may read what the
// engine may not, and hides its own breakpoints.
class DebuggedProcess final : public Process {
 public:
  DebuggedProcess(Debugger& debugger, const Debugger::Target& target);

  Result<std::vector<Mapping>> mappings() override;
  std::string read(RuntimeAddress address, uint64_t size) override;
  std::vector<std::string> paths_to(const Mapping& mapping) override;

 private:
  Debugger& debugger_;
  std::optional<LiveProcess> local_;
};

}  // namespace symres::cli
