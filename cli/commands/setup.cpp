#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.hpp"
#include "cli/installation.hpp"

namespace symres::cli {
namespace {

// The line after this one in an init file is ours.
constexpr std::string_view kInitMarker =
    "# symres: added by `symres setup`; `symres setup --remove` takes it out";

// The debugger reads the first of these that exists, and no other.
std::array<std::string, 2> init_files(bool gdb, const std::string& home) {
  const std::string config = environment("XDG_CONFIG_HOME");
  if (!gdb) return {join_path(home, ".lldbinit-lldb"), join_path(home, ".lldbinit")};
  return {join_path(config.empty() ? join_path(home, ".config") : config, "gdb/gdbinit"),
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

// Through a link, as dotfiles often are, and never leaving half a file.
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

// Returns whether that has changed the file.
Result<bool> write_entry(const std::string& path, const std::string& entry) {
  const auto before = path_exists(path) ? read_file(path) : "";
  if (!before) return fail("{}: {}", path, before.error().message);
  const std::string after = with_entry(*before, entry);
  return after == *before ? false : replace_file(path, after).map([] { return true; });
}

// Returns what to tell the user.
Result<std::string> set_up(bool gdb, const Options& options) {
  auto command = options.remove ? "" : adapter_load_command(gdb);
  if (!command || options.print) return command;
  if (environment("HOME").empty()) return fail("HOME is not set, so there is no init file to change");
  const auto files = init_files(gdb, environment("HOME"));
  const std::string& in_use = is_file(files[0]) ? files[0] : files[1];
  if (!options.remove) {
    return write_entry(in_use, fmt::format("{}\n{}\n", kInitMarker, *command)).map([&](bool changed) {
      return changed ? fmt::format("Added to {}: {}", in_use, *command) : in_use + " loads symres already.";
    });
  }
  std::vector<std::string> cleaned;
  for (const std::string& path : files) {
    const auto changed = write_entry(path, "");
    if (!changed) return failure_of(changed);
    if (*changed) cleaned.push_back(path);
  }
  return cleaned.empty() ? in_use + " does not load symres."
                         : fmt::format("Removed symres from {}.", join(cleaned, " and "));
}

int run_setup(const Options& options, Session& session) {
  const std::string& debugger = options.operands.front();
  if (debugger != "gdb" && debugger != "lldb") return bad_usage(session, "setup", "expected gdb or lldb");
  const auto outcome = set_up(debugger == "gdb", options);
  if (!outcome) {
    session.console().error(outcome.error().message);
    return kUnusableInput;
  }
  session.console().print(printable(*outcome) + "\n");
  return kSuccess;
}

}  // namespace

Command setup_command() {
  return {.name = "setup",
          .summary = "Add the symres command to GDB's or LLDB's init file",
          .operands = "gdb|lldb",
          .min_operands = 1,
          .max_operands = 1,
          .options = {OptionGroup::setup},
          .details = R"help(Run it again after moving the installation.

Examples:
  symres setup gdb
  symres setup --remove lldb
  gdb -ex "$(symres setup --print gdb)" -p 4242)help",
          .run = run_setup};
}

}  // namespace symres::cli
