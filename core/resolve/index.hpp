#pragma once

#include "core/resolve/module_tables.hpp"

namespace symres {

// Saves and loads one module's tables as a cache entry. The entry is used only with the very files that it
// was made from, and only by the program that made it.
class Index {
 public:
  // Chooses the module's cache entry. `place` says where the module is, so a rebuilt module's index replaces
  // the old one.
  Index(const std::string& module_name, const std::string& place, const DebugSources& sources, Warn warn);

  // Returns the saved tables, or no bytes if there is no usable index.
  Packed load();
  // Deletes an index that has proved damaged.
  void discard();
  // Returns why the module's files cannot have an index, or an empty string if they can.
  [[nodiscard]] std::string why_not_indexable() const;
  Result<void> save(std::vector<std::string_view> tables);
  // Returns the path of the index that was loaded or saved.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  const DebugSources& sources_;
  Warn warn_;
  std::string name_;
  std::string key_;
  std::string path_;
};

}  // namespace symres
