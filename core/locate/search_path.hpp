#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/result.hpp"

namespace symres {

// The existing path that `path` means on Windows: either separator, any letter case. It is taken
// to be under `root` if that is given.
std::optional<std::string> find_ignoring_case(std::string_view path, const std::string& root = "");

// The files and folders that the user named, and the root of the target's own paths.
class SearchPath {
 public:
  SearchPath(const std::vector<std::string>& places, std::string sysroot, Warn warn);

  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }
  [[nodiscard]] const std::string& sysroot() const { return sysroot_; }
  // Equal for two paths that search the same places.
  [[nodiscard]] std::string key() const;

  // Where one of the target's absolute paths is on this machine.
  [[nodiscard]] std::string under_sysroot(std::string_view path) const;

  // Every file at any depth of the folders whose name, in lower case, starts so. The folders are
  // walked once, on first use.
  [[nodiscard]] std::vector<std::string> files_starting_with(const std::string& lower_case_prefix) const;
  [[nodiscard]] std::vector<std::string> files_named(std::string_view name) const;

 private:
  void walk(const std::string& folder) const;

  std::vector<std::string> files_;
  std::vector<std::string> folders_;
  std::string sysroot_;
  Warn warn_;
  mutable bool walked_ = false;
  mutable std::multimap<std::string, std::string> by_name_;
};

}  // namespace symres
