#include "cli/debugged_process.hpp"

#include "core/base/bytes.hpp"

namespace symres::cli {

DebuggedProcess::DebuggedProcess(Debugger& debugger, const Debugger::Target& target) : debugger_(debugger) {
  if (target.kind == Debugger::Target::Kind::local) local_.emplace(target.pid);
}

Result<std::vector<Mapping>> DebuggedProcess::mappings() {
  return local_ ? local_->mappings() : debugger_.mappings();
}

std::string DebuggedProcess::read(RuntimeAddress address, uint64_t size) {
  std::string bytes = debugger_.read_memory(address, size);
  while (bytes.size() < size) {
    const RuntimeAddress at = address + bytes.size();
    const uint64_t in_page = std::min(size - bytes.size(), kPageSize - (at.value % kPageSize));
    const std::string page = in_page == size ? "" : debugger_.read_memory(at, in_page);
    if (page.empty()) break;
    bytes += page;
  }
  return bytes;
}

std::vector<std::string> DebuggedProcess::paths_to(const Mapping& mapping) {
  return local_ ? local_->paths_to(mapping) : std::vector<std::string>();
}

}  // namespace symres::cli
