#include "cli/debugged_process.hpp"

namespace symres::cli {

DebuggedProcess::DebuggedProcess(Debugger& debugger, const Debugger::Target& target) : debugger_(debugger) {
  if (target.kind == Debugger::Target::Kind::local) local_.emplace(target.pid);
}

Result<std::vector<Mapping>> DebuggedProcess::mappings() {
  return local_ ? local_->mappings() : debugger_.mappings();
}

std::string DebuggedProcess::read(RuntimeAddress address, uint64_t size) {
  // A whole image is read once, and a stack a word at a time.
  std::string bytes = size > kPageSize ? debugger_.read_memory(address, size) : "";
  while (bytes.size() < size) {
    const uint64_t at = address.value + bytes.size();
    const auto [page, added] = pages_.try_emplace(align_down(at, kPageSize));
    if (added) page->second = debugger_.read_memory({page->first}, kPageSize);
    if (page->second.empty()) break;
    bytes += std::string_view(page->second).substr(at % kPageSize, size - bytes.size());
  }
  return bytes;
}

std::vector<std::string> DebuggedProcess::paths_to(const Mapping& mapping) {
  return local_ ? local_->paths_to(mapping) : std::vector<std::string>();
}

}  // namespace symres::cli
