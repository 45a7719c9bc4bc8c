#pragma once

#include <optional>
#include <string>
#include <vector>

namespace symres::wine {

// A Wine prefix, which need not exist.
class Prefix {
 public:
  // An empty `folder` means $WINEPREFIX, then ~/.wine.
  explicit Prefix(std::string folder);

  [[nodiscard]] const std::string& folder() const { return folder_; }

  // The existing file or folder that a DOS, NT or Unix path means, through the prefix's drives.
  [[nodiscard]] std::optional<std::string> find(std::string_view path) const;
  [[nodiscard]] std::vector<std::string> system_folders() const;

 private:
  std::string folder_;
};

}  // namespace symres::wine
