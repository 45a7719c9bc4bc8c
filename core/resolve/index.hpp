#pragma once

#include "core/resolve/module_tables.hpp"

namespace symres {

// The place in the cache for one module's saved tables. An entry there is used only with the very files that
// it was made from, and only by the program that made it.
class Index {
 public:
  // `place` says where the module is; a rebuilt module's index replaces the old one.
  Index(const std::string& module_name, const std::string& place, const DebugSources& sources, Warn warn);

  // Empty if there is none to use.
  Packed load();
  // For one that has proved damaged.
  void discard();
  // Why these files cannot have an index; empty if they can.
  [[nodiscard]] std::string obstacle() const;
  Result<void> save(std::vector<std::string_view> tables);
  // Of what was loaded or saved.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  const DebugSources& sources_;
  Warn warn_;
  std::string name_;
  std::string key_;
  std::string path_;
};

}  // namespace symres
