#include "wine-support/launch/init_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>

#include "core/base/file.hpp"
#include "core/base/text.hpp"

namespace symres::wine {
namespace {

// The line after this one in an init file is ours.
constexpr std::string_view kInitMarker =
    "# symres: added by `symres setup`; `symres setup --remove` takes it out";

// Returns the debugger's possible init files. It reads the first of them that exists, and no other.
Result<std::array<std::string, 2>> init_files(const DebuggerProgram& debugger) {
  const std::string home = environment("HOME");
  if (home.empty()) return fail("HOME is not set, so there is no init file to change");
  const std::string config = environment("XDG_CONFIG_HOME");
  if (debugger.kind == DebuggerKind::lldb)
    return std::array{join_path(home, ".lldbinit-lldb"), join_path(home, ".lldbinit")};
  return std::array{join_path(config.empty() ? join_path(home, ".config") : config, "gdb/gdbinit"),
                    join_path(home, ".gdbinit")};
}

// Puts `entry` where ours was, or else at the end. Every other byte stays.
std::string with_entry(std::string text, const std::string& entry) {
  const size_t start = text.find(kInitMarker);
  if (start == std::string::npos)
    return text + (text.empty() || text.ends_with('\n') || entry.empty() ? "" : "\n") + entry;
  const auto after_line = [&](size_t at) { return std::min(text.find('\n', at), text.size() - 1) + 1; };
  size_t end = after_line(start);
  const std::string_view next = std::string_view(text).substr(end, after_line(end) - end);
  if (contains(next, "symres-gdb.py") || contains(next, "symres-lldb.so")) end += next.size();
  return text.replace(start, end - start, entry);
}

// Replaces a file's contents, and never leaves half a file. It follows a link, since dotfiles often are
// links.
Result<void> replace_file(const std::string& name, const std::string& text) {
  const std::string path = real_path(name);
  const std::string temporary = fmt::format("{}.symres-{}", path, ::getpid());
  struct stat old = {};
  const mode_t mode = ::stat(path.c_str(), &old) == 0 ? old.st_mode & 0777 : 0644;
  const FileDescriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file && write_all(file.get(), text) && ::fsync(file.get()) == 0 &&
      ::rename(temporary.c_str(), path.c_str()) == 0)
    return {};
  const std::string cause = system_error_text();
  if (file) ::unlink(temporary.c_str());
  return fail("{}: {}", name, cause);
}

// Writes our entry into an init file, and returns whether the file has changed.
Result<bool> write_entry(const std::string& path, const std::string& entry) {
  const auto before = path_exists(path) ? read_file(path) : "";
  if (!before) return fail("{}: {}", path, before.error().message);
  const std::string after = with_entry(*before, entry);
  return after == *before ? false : replace_file(path, after).map([] { return true; });
}

std::string file_in_use(const std::array<std::string, 2>& files) {
  return is_file(files[0]) ? files[0] : files[1];
}

Result<InitFileChange> write_entries(std::string in_use, const std::vector<std::string>& paths,
                                     const std::string& entry) {
  InitFileChange change{std::move(in_use)};
  for (const std::string& path : paths) {
    const auto changed = write_entry(path, entry);
    if (!changed) return failure_of(changed);
    if (*changed) change.changed_files.push_back(path);
  }
  return change;
}

}  // namespace

Result<InitFileChange> add_to_init_file(const DebuggerProgram& debugger, const std::string& command) {
  return init_files(debugger).and_then([&](const auto& files) {
    return write_entries(file_in_use(files), {file_in_use(files)},
                         fmt::format("{}\n{}\n", kInitMarker, command));
  });
}

Result<InitFileChange> remove_from_init_files(const DebuggerProgram& debugger) {
  return init_files(debugger).and_then(
      [](const auto& files) { return write_entries(file_in_use(files), {files.begin(), files.end()}, ""); });
}

}  // namespace symres::wine
