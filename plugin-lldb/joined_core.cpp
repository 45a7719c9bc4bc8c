#include "plugin-lldb/joined_core.hpp"

#include <lldb/API/SBError.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBTarget.h>

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <vector>

#include "plugin-lldb/queries.hpp"

namespace symres::plugin {
namespace {

// Returns the start of each mapping of the whole file in this process.
std::vector<uintptr_t> mappings_of(const struct stat& file) {
  std::vector<uintptr_t> starts;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    uint64_t offset = 0;
    unsigned device_major = 0;
    unsigned device_minor = 0;
    ino_t inode = 0;
    char separator = 0;
    std::string rights;
    std::istringstream(line) >> std::hex >> begin >> separator >> end >> rights >> offset >> device_major >>
        separator >> device_minor >> std::dec >> inode;
    if (inode == file.st_ino && makedev(device_major, device_minor) == file.st_dev && offset == 0 &&
        end - begin >= static_cast<uint64_t>(file.st_size))
      starts.push_back(begin);
  }
  return starts;
}

bool map_dump_over_hole(int core, int dump) {
  struct stat core_file = {};
  struct stat dump_file = {};
  if (::fstat(core, &core_file) != 0 || ::fstat(dump, &dump_file) != 0 ||
      dump_file.st_size >= core_file.st_size)
    return false;
  const auto size = static_cast<size_t>(dump_file.st_size);
  const std::vector<uintptr_t> starts = mappings_of(core_file);
  for (const uintptr_t start : starts) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void* const hole = reinterpret_cast<void*>(start + static_cast<size_t>(core_file.st_size) - size);
    if (::mmap(hole, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, dump, 0) == MAP_FAILED) return false;
  }
  return !starts.empty();
}

}  // namespace

std::string open_joined_core(lldb::SBDebugger debugger, int core, int dump) {
  // LLDB does not cache a core's memory, so it keeps nothing that it may read from the hole meanwhile.
  const std::string path = "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(core);
  lldb::SBTarget target = debugger.CreateTarget("");
  lldb::SBError error;
  const bool is_open = target.LoadCore(path.c_str(), error).IsValid() && error.Success();
  if (is_open && map_dump_over_hole(core, dump)) return "";
  debugger.DeleteTarget(target);
  return is_open ? "this LLDB cannot be given so large a dump; use `symres gdb -c`"
                 : "LLDB could not open the dump: " + text_of(error.GetCString());
}

}  // namespace symres::plugin
