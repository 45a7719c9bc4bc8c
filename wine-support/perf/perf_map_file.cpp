#include "wine-support/perf/perf_map_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/model/range_map.hpp"
#include "wine-support/modules/module_names.hpp"

namespace symres::wine {
namespace {

constexpr std::string_view kDoubt = " [or, earlier, ";

Result<FileDescriptor> open_safely(const std::string& path, uid_t process_owner) {
  constexpr int kFlags = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  FileDescriptor file(::open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0644));
  if (!file && errno == EEXIST) file = FileDescriptor(::open(path.c_str(), kFlags));
  if (!file) return fail("{}", errno == ELOOP ? "it is a symbolic link" : system_error_text());
  struct stat status = {};
  if (::fstat(file.get(), &status) != 0) return fail("{}", system_error_text());
  if (!S_ISREG(status.st_mode)) return fail("it is not a regular file");
  if (status.st_nlink != 1) return fail("it has another name too");
  if (status.st_uid != ::geteuid() && status.st_uid != process_owner)
    return fail("it belongs to another user");
  return file;
}

}  // namespace

Result<PerfMapFile> PerfMapFile::open(uint64_t pid, const LiveProcess& process, const Warn& warn) {
  const std::string path = perf_map::path_for(pid);
  auto file = open_safely(path, process.owner());
  if (file && process.started_after_write_of(path)) {
    if (::rename(path.c_str(), (path + ".old").c_str()) != 0)
      return fail("{}.old: {}", path, system_error_text());
    warn(fmt::format("{0}: it belonged to an earlier process, and is now {0}.old", path));
    file = open_safely(path, process.owner());
  }
  if (!file) return fail("{}: {}", path, file.error().message);
  return PerfMapFile(pid, process.owner(), std::move(*file), warn);
}

bool PerfMapFile::is_open_in_process() const {
  const std::string folder = fmt::format("/proc/{}/fd/", pid_);
  return std::ranges::any_of(list_folder(folder), [&](const std::string& descriptor) {
    return is_same_file(folder + descriptor, path_);
  });
}

bool PerfMapFile::update(std::string_view text, const std::set<std::string>& lines) const {
  std::set<std::string_view> missing(lines.begin(), lines.end());
  std::vector<RangeMap<std::string_view, RuntimeAddress>::Entry> earlier_lines;
  for (const std::string_view line : split(text, "\n")) {
    const auto entry = perf_map::parse_line(line);
    const std::string plain = std::string(line.substr(0, line.find(kDoubt))) + '\n';
    missing.erase(plain);
    if (entry && is_module_entry(entry->name) && !lines.contains(plain))
      earlier_lines.push_back({entry->range, line});
  }
  const RangeMap<std::string_view, RuntimeAddress> earlier(std::move(earlier_lines));
  // An entry is erased by overwriting it with empty lines, so that nothing else moves.
  const auto blank = [&, may_blank = !is_open_in_process()](std::string_view line) {
    const std::string blanks(may_blank ? line.size() : 0, '\n');
    return ::pwrite(file_.get(), blanks.data(), blanks.size(), line.data() - text.data()) >= 0;
  };
  bool is_written = ::fcntl(file_.get(), F_SETFL, 0) == 0;
  std::string added;
  for (const std::string& line : lines) {
    const RuntimeRange range = perf_map::parse_line(std::string_view(line))->range;
    std::string_view replaced;
    for (const auto& old : earlier.from(range.begin)) {
      if (!old.range.overlaps(range)) break;
      is_written &= blank(old.value);
      replaced = perf_map::parse_line(old.value)->name;
    }
    if (!missing.contains(line)) continue;
    added += line;
    if (replaced.empty()) continue;
    replaced = replaced.substr(0, replaced.find('!'));
    added.insert(added.size() - 1, fmt::format("{}{}]", kDoubt, replaced));
    warn_(fmt::format(
        "{}: another module has taken the place of {}, and `perf report` cannot tell their samples apart; "
        "`symres annotate` can",
        path_, replaced));
  }
  if (!added.empty() && !text.empty() && !text.ends_with('\n')) added.insert(0, "\n");
  return is_written && ::fcntl(file_.get(), F_SETFL, O_APPEND) == 0 && write_all(file_.get(), added);
}

Result<void> PerfMapFile::add(const std::set<std::string>& lines) {
  if (!is_same_file(fmt::format("/proc/self/fd/{}", file_.get()), path_)) {
    auto file = open_safely(path_, owner_);
    if (!file) return fail("{}: {}", path_, file.error().message);
    file_ = std::move(*file);
  }
  // The lock guards only against another symres. Anyone can hold it, so the wait is short.
  for (int tries = 0; tries < 100 && ::flock(file_.get(), LOCK_EX | LOCK_NB) != 0; ++tries) ::usleep(20'000);
  const auto outcome =
      read_file(fmt::format("/proc/self/fd/{}", file_.get())).and_then([&](const std::string& text) {
        return update(text, lines) ? Result<void>() : fail("{}", system_error_text());
      });
  ::flock(file_.get(), LOCK_UN);
  return outcome ? outcome : fail("{}: {}", path_, outcome.error().message);
}

}  // namespace symres::wine
