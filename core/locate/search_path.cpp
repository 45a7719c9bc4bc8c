#include "core/locate/search_path.hpp"

#include <dirent.h>

#include <deque>

#include "core/base/file.hpp"
#include "core/base/text.hpp"
#include "core/cache/cache.hpp"
#include "core/locate/folder_names.hpp"

namespace symres {
namespace {

constexpr size_t kMaxWalkedEntries = 2'000'000;

}  // namespace

std::optional<std::string> find_ignoring_case(std::string_view path, const std::string& root) {
  return FolderNames().find(path, root);
}

SearchPath::SearchPath(const std::vector<std::string>& entries, std::string sysroot, Warn warn,
                       std::shared_ptr<Services> services)
    : sysroot_(std::move(sysroot)),
      warn_(std::move(warn)),
      services_(services ? std::move(services) : std::make_shared<Services>()) {
  SymbolPath path = parse_symbol_path(entries, warn_);
  stores_ = std::move(path.stores);
  servers_ = std::move(path.servers);
  for (const std::string& place : path.places) {
    const auto found = path_exists(place) ? place : find_ignoring_case(place);
    if (!found || found->empty()) {
      warn_(fmt::format("{}: there is no such file or folder to search for symbols", place));
    } else if (is_folder(*found)) {
      folders_.push_back(real_path(*found));
    } else {
      files_.push_back(real_path(*found));
      // A module may be known by the name of the link or by that of its target.
      if (base_name(*found) != base_name(files_.back()))
        files_.push_back(std::filesystem::absolute(*found).lexically_normal());
    }
  }
  if (!sysroot_.empty() && !is_folder(sysroot_))
    warn_(fmt::format("{}: the sysroot is not a folder", sysroot_));
  if (!sysroot_.empty()) sysroot_ = real_path(sysroot_);
}

std::string SearchPath::key() const {
  std::string key = join({join(files_, "\n"), join(folders_, "\n"), join(stores_, "\n"), sysroot_}, "\n\n");
  for (const SymbolServer& server : servers_) key += "\n" + server.url;
  return key;
}

std::optional<std::string> SearchPath::entry_in(const std::string& folder, std::string_view name) const {
  if (path_exists(join_path(folder, name))) return join_path(folder, name);
  const auto [listing, added] = listings_.try_emplace(folder);
  for (const std::string& entry : added ? list_folder(folder) : std::vector<std::string>())
    listing->second.emplace(to_lower(entry), entry);
  const auto found = listing->second.find(to_lower(name));
  return found == listing->second.end() ? std::nullopt : std::optional(join_path(folder, found->second));
}

Found SearchPath::download(std::vector<FileKey> files) const {
  return services_->downloader.download({std::move(files), servers_});
}

void SearchPath::trace(std::string_view module, const SearchStep& step) const {
  if (services_->trace && !services_->downloader.is_dry_run())
    services_->trace(fmt::format("{}: {}", module, describe(step)));
}

std::string SearchPath::under_sysroot(std::string_view path) const {
  return sysroot_ == "/" ? std::string(path) : join_path(sysroot_, path);
}

std::vector<std::string> SearchPath::files_starting_with(const std::string& lower_case_prefix) const {
  if (!std::exchange(walked_, true)) {
    for (const std::string& folder : folders_) walk(folder);
  }
  std::vector<std::string> paths;
  for (auto entry = by_name_.lower_bound(lower_case_prefix);
       entry != by_name_.end() && entry->first.starts_with(lower_case_prefix); ++entry) {
    paths.push_back(entry->second);
  }
  return paths;
}

std::vector<std::string> SearchPath::files_named(std::string_view name) const {
  std::vector<std::string> paths = files_starting_with(to_lower(name));
  std::erase_if(paths, [&](const std::string& path) { return base_name(path).size() != name.size(); });
  return paths;
}

// Lists a folder's files breadth first, so that shallow files come first. Links to folders are not followed:
// a Wine prefix has one to the root.
void SearchPath::walk(const std::string& folder) const {
  // The cache has companions under the names of their modules.
  std::vector<std::string> caches = cache::roots();
  for (std::string& root : caches) root = real_path(root);
  size_t seen = 0;
  for (std::deque<std::string> pending = {folder}; !pending.empty(); pending.pop_front()) {
    DIR* listing = ::opendir(pending.front().c_str());
    if (listing == nullptr) continue;
    std::map<std::string, unsigned char> entries;
    while (const dirent* entry = ::readdir(listing)) entries.emplace(entry->d_name, entry->d_type);
    ::closedir(listing);
    for (const auto& [name, type] : entries) {
      if (name == "." || name == ".." || name == ".git") continue;
      std::string path = join_path(pending.front(), name);
      if (type == DT_DIR || (type == DT_UNKNOWN && is_folder(path) && real_path(path) == path)) {
        if (std::ranges::count(caches, path) == 0) pending.push_back(std::move(path));
      } else {
        by_name_.emplace(to_lower(name), std::move(path));
      }
    }
    seen += entries.size();
    if (seen > kMaxWalkedEntries) {
      warn_(fmt::format("{}: only its first {} files are searched; name a smaller folder", folder,
                        kMaxWalkedEntries));
      return;
    }
  }
}

}  // namespace symres
