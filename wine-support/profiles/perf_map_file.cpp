#include "wine-support/profiles/perf_map_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/listings/perf_map.hpp"
#include "core/model/range_map.hpp"
#include "wine-support/files/module_names.hpp"

namespace symres::wine {
namespace {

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

bool is_module_entry(std::string_view name) {
  return contains(name, "!") && has_pe_ending(name.substr(0, name.find('!')));
}

Result<PerfMapFile> PerfMapFile::open(uint64_t pid, const LiveProcess& process, const Warn& warn) {
  const std::string path = perf_map::path_for(pid);
  auto file = open_safely(path, process.owner());
  if (file && process.is_younger_than(path)) {
    if (::rename(path.c_str(), (path + ".old").c_str()) != 0)
      return fail("{}.old: {}", path, system_error_text());
    warn(fmt::format("{0}: it was of an earlier process, and is now {0}.old", path));
    file = open_safely(path, process.owner());
  }
  if (!file) return fail("{}: {}", path, file.error().message);
  return PerfMapFile(pid, path, std::move(*file));
}

bool PerfMapFile::is_open_in_process() const {
  const std::string folder = fmt::format("/proc/{}/fd/", pid_);
  const std::string own = file_stamp(path_);
  const std::string device_and_inode = own.substr(0, own.find(':', own.find(':') + 1) + 1);
  return !own.empty() && std::ranges::any_of(list_folder(folder), [&](const std::string& descriptor) {
    return file_stamp(folder + descriptor).starts_with(device_and_inode);
  });
}

// In place and with empty lines, so that nothing else moves.
bool PerfMapFile::blank_replaced_lines(std::string_view text, const std::set<std::string>& lines) const {
  std::vector<RangeMap<bool, RuntimeAddress>::Entry> ranges;
  for (const std::string& line : lines) {
    if (const auto entry = perf_map::parse_line(line)) ranges.push_back({entry->range, true});
  }
  const RangeMap<bool, RuntimeAddress> taken(std::move(ranges));
  return std::ranges::all_of(split(text, "\n"), [&](std::string_view line) {
    const auto entry = perf_map::parse_line(line);
    if (!entry || !is_module_entry(entry->name) || lines.contains(std::string(line) + '\n')) return true;
    const auto following = taken.from(entry->range.begin);
    if (following.empty() || !following.front().range.overlaps(entry->range)) return true;
    const std::string blanks(line.size(), '\n');
    return ::pwrite(file_.get(), blanks.data(), blanks.size(), line.data() - text.data()) >= 0;
  });
}

Result<void> PerfMapFile::add(const std::set<std::string>& lines) {
  // Against another symres only. Anyone can hold the lock, so it is not waited for long.
  for (int tries = 0; tries < 100 && ::flock(file_.get(), LOCK_EX | LOCK_NB) != 0; ++tries) ::usleep(20'000);
  const auto text = read_file(fmt::format("/proc/self/fd/{}", file_.get()));
  if (!text) return fail("{}: {}", path_, text.error().message);
  const std::vector<std::string_view> listed = split(*text, "\n");
  const std::set<std::string_view> present(listed.begin(), listed.end());
  std::string missing;
  for (const std::string& line : lines) {
    if (!present.contains(std::string_view(line).substr(0, line.size() - 1))) missing += line;
  }
  if (!missing.empty() && !text->empty() && !text->ends_with('\n')) missing.insert(0, "\n");
  const bool is_written = ::fcntl(file_.get(), F_SETFL, 0) == 0 &&
                          (is_open_in_process() || blank_replaced_lines(*text, lines)) &&
                          ::fcntl(file_.get(), F_SETFL, O_APPEND) == 0 && write_all(file_.get(), missing);
  const Result<void> outcome = is_written ? Result<void>() : fail("{}: {}", path_, system_error_text());
  ::flock(file_.get(), LOCK_UN);
  return outcome;
}

}  // namespace symres::wine
