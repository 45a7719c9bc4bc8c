#include "cli/installation.hpp"

#include "core/base/file.hpp"
#include "core/base/text.hpp"

namespace symres::cli {

Result<std::string> adapter_load_command(bool gdb) {
  const std::string root(folder_of(folder_of(real_path("/proc/self/exe"))));
  const std::string path =
      join_path(root, gdb ? SYMRES_DATA_DIR "/gdb/symres-gdb.py" : SYMRES_LIB_DIR "/symres-lldb.so");
  if (!is_file(path)) {
    return fail("{}: the adapter is missing{}", path,
                gdb ? "" : "; symres builds it only where LLDB's headers are installed");
  }
  if (printable(path) != path || (!gdb && contains(path, "'"))) {
    return fail("{}: this path cannot be written in a debugger command; install symres elsewhere", path);
  }
  // GDB takes the rest of the line as it stands.
  if (gdb) return "source " + path;
  return fmt::format("plugin load {0}{1}{0}", path.find_first_of(" \"`\\") == std::string::npos ? "" : "'",
                     path);
}

// Distributions often install LLDB only under a name with its version.
std::optional<std::string> find_debugger(bool gdb) {
  const std::string named = environment(gdb ? "SYMRES_GDB" : "SYMRES_LLDB");
  if (!named.empty() || gdb) return find_program(named.empty() ? "gdb" : named);
  for (int version = 40; version >= 19; --version) {
    if (auto program = find_program(fmt::format("lldb-{}", version))) return program;
  }
  return find_program("lldb");
}

}  // namespace symres::cli
