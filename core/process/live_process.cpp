#include "core/process/live_process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/text.hpp"
#include "core/process/maps.hpp"

namespace symres {
namespace {

// Once the first thread has exited, only the others' folders still show the memory.
std::string folder_with_memory(uint64_t pid) {
  std::string folder = fmt::format("/proc/{}", pid);
  if (path_exists(folder + "/root")) return folder;
  for (const std::string& thread : list_folder(folder + "/task")) {
    if (path_exists(fmt::format("/proc/{}/root", thread))) return "/proc/" + thread;
  }
  return folder;
}

}  // namespace

Result<std::unique_ptr<LiveProcess>> LiveProcess::open(uint64_t pid) {
  auto process = std::make_unique<LiveProcess>(pid);
  if (const auto mappings = process->mappings(); !mappings) return failure_of(mappings);
  return process;
}

LiveProcess::LiveProcess(uint64_t pid)
    : pid_(pid),
      folder_(folder_with_memory(pid)),
      memory_(::open((folder_ + "/mem").c_str(), O_RDONLY | O_CLOEXEC)) {}

Result<std::vector<Mapping>> LiveProcess::mappings() {
  if (!path_exists(folder_)) return fail("process {}: there is no such process", pid_);
  const auto text = read_file(folder_ + "/maps");
  if (!text)
    return fail("process {}: it may not be read ({}); run symres as its owner or as root", pid_,
                text.error().message);
  if (text->empty()) return fail("process {}: it has exited, or is a kernel thread", pid_);
  return parse_proc_maps(*text);
}

std::string LiveProcess::read(RuntimeAddress address, uint64_t size) {
  std::string bytes(size, '\0');
  const ssize_t count = ::pread(memory_.get(), bytes.data(), size, static_cast<off_t>(address.value));
  bytes.resize(count < 0 ? 0 : static_cast<size_t>(count));
  return bytes;
}

std::vector<std::string> LiveProcess::paths_to(const Mapping& mapping) {
  // This link leads to the very file, even a deleted one, but only root may follow it.
  std::vector<std::string> paths = {
      fmt::format("{}/map_files/{:x}-{:x}", folder_, mapping.range.begin.value, mapping.range.end.value)};
  if (!mapping.deleted) paths.push_back(folder_ + "/root" + mapping.path);
  return paths;
}

}  // namespace symres
