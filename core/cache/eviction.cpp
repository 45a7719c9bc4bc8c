#include "core/cache/eviction.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/text.hpp"
#include "core/cache/cache.hpp"

namespace symres::cache {
namespace {

constexpr std::array<std::string_view, 6> kOwnFolders = {"companions", "drafts",   "indexes",
                                                         "misses",     "sections", "symbols"};

bool remove_entry(const Entry& entry) {
  if (::unlink(entry.path.c_str()) != 0 && errno != ENOENT) return false;
  std::string folder(folder_of(entry.path));
  for (auto depth = std::ranges::count(entry.name, '/'); depth > 0 && ::rmdir(folder.c_str()) == 0; --depth)
    folder.resize(folder.rfind('/'));
  return true;
}

void list_entries(const std::string& top, std::vector<Entry>& found) {
  namespace fs = std::filesystem;
  for (const std::string_view folder : kOwnFolders) {
    std::error_code error;
    if (fs::is_symlink(join_path(top, folder), error)) continue;
    for (fs::recursive_directory_iterator at(join_path(top, folder), error), end; !error && at != end;
         at.increment(error)) {
      struct stat status = {};
      const auto name = name_of_file(at->path().lexically_relative(top).native());
      if (!name || ::lstat(at->path().c_str(), &status) != 0 || S_ISDIR(status.st_mode)) continue;
      const auto used =
          std::chrono::seconds(status.st_atim.tv_sec) + std::chrono::nanoseconds(status.st_atim.tv_nsec);
      found.push_back({*name, at->path(), static_cast<uint64_t>(status.st_size), used});
    }
  }
}

}  // namespace

std::vector<Entry> entries() {
  std::vector<Entry> found;
  for (const std::string& top : roots()) list_entries(top, found);
  std::ranges::sort(found, {}, &Entry::last_use);
  return found;
}

Result<void> clear() {
  Result<void> result;
  for (const Entry& entry : entries()) {
    if (!remove_entry(entry)) result = fail("{}: {}", entry.path, system_error_text());
  }
  return result;
}

void trim(uint64_t limit) {
  if (!take_growth_marker()) return;
  const std::vector<Entry> all = entries();
  uint64_t total = 0;
  // An empty entry takes room too.
  const auto room_for = [](const Entry& entry) { return align_up(entry.size + 1, 0x1000); };
  for (const Entry& entry : all) total += room_for(entry);
  for (size_t i = 0; i + 1 < all.size() && total > limit; ++i) {
    if (remove_entry(all[i])) total -= room_for(all[i]);
  }
}

}  // namespace symres::cache
