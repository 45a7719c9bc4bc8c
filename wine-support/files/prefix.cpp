#include "wine-support/files/prefix.hpp"

#include "core/base/file.hpp"
#include "core/base/text.hpp"
#include "core/locate/search_path.hpp"

namespace symres::wine {

Prefix::Prefix(std::string folder) : folder_(std::move(folder)) {
  if (folder_.empty()) folder_ = environment("WINEPREFIX");
  if (folder_.empty()) folder_ = join_path(environment("HOME"), ".wine");
  if (!folder_.starts_with('/')) folder_ = join_path(real_path("."), folder_);
  // Proton keeps the prefix one level down in a game's compatdata folder.
  if (!is_folder(join_path(folder_, "drive_c")) && is_folder(join_path(folder_, "pfx")))
    folder_ = join_path(folder_, "pfx");
}

std::optional<std::string> Prefix::find(std::string_view path) const {
  if (path.starts_with('/')) return find_ignoring_case(path);
  // \??\C:\..., \\?\C:\... and \??\unix\...
  path.remove_prefix(std::min(path.find_first_not_of("\\?"), path.size()));
  if (path.starts_with("unix\\")) return find_ignoring_case(path.substr(4));
  if (path.size() < 2 || path[1] != ':') return std::nullopt;

  const std::string drive = to_lower(path.substr(0, 2));
  std::string root = join_path(folder_, "dosdevices/" + drive);
  if (!is_folder(root) && drive == "c:") root = join_path(folder_, "drive_c");
  if (!is_folder(root) && drive == "z:") root = "/";
  return is_folder(root) ? find_ignoring_case(path.substr(2), real_path(root)) : std::nullopt;
}

std::vector<std::string> Prefix::system_folders() const {
  std::vector<std::string> folders;
  for (const std::string_view path : {R"(C:\windows\system32)", R"(C:\windows\syswow64)", R"(C:\windows)",
                                      R"(C:\windows\system32\drivers)"}) {
    if (auto folder = find(path)) folders.push_back(std::move(*folder));
  }
  return folders;
}

}  // namespace symres::wine
