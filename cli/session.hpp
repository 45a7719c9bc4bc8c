#pragma once

#include "cli/configuration.hpp"
#include "cli/debugger.hpp"
#include "cli/options.hpp"
#include "cli/output/console.hpp"
#include "cli/teaching/teacher.hpp"
#include "core/resolve/module_cache.hpp"
#include "core/unwind/module_rules.hpp"
#include "wine-support/discovery/mapped_images.hpp"

namespace symres::cli {

// What outlives one command: in a debugger, the opened modules and the last scan of the process.
class Session {
 public:
  // `debugger` is null in the shell.
  Session(Console& console, Debugger* debugger);

  Console& console() { return console_; }
  Debugger* debugger() { return debugger_; }
  ModuleCache& modules() { return modules_; }

  unwind::RulesCache& unwind_tables() { return unwind_tables_; }

  Teacher& teacher() { return teacher_; }

  // The debugger's settings, as NAME=VALUE separated by NULs.
  void take_settings(std::string_view settings);
  // Empty in the shell.
  [[nodiscard]] std::string setting(std::string_view name) const;

  // Where to search: what the options, the settings and the configuration name.
  [[nodiscard]] std::vector<std::string> places_for(const Options& options) const;
  Downloader& downloader() { return services_->downloader; }
  [[nodiscard]] const Configuration& configuration() const { return configuration_; }

  // Each command starts with one of these. The second is for an adapter's own commands, which go by the
  // last `symres load`, never download, and come too often to walk the search path anew.
  void configure(const Options& options, Downloader::Eagerness downloads);
  void resume();
  // And ends with this.
  void tidy_up(bool trims_cache);

  // Scans again whenever a mapping has come, gone or changed.
  Result<std::vector<wine::MappedImage>> images_of(Process& process);

 private:
  void set_policy(const Options& options, Downloader::Eagerness downloads);

  Console& console_;
  Debugger* debugger_;
  std::set<std::string> warned_;  // In this command
  ModuleCache modules_;
  Configuration configuration_;
  std::shared_ptr<SearchPath::Services> services_ = std::make_shared<SearchPath::Services>();
  std::shared_ptr<SearchPath> lasting_search_;
  std::vector<std::string> lasting_places_;
  unwind::RulesCache unwind_tables_;
  Teacher teacher_;
  std::map<std::string, std::string, std::less<>> settings_;
  wine::HeaderPages header_pages_;
  std::vector<Mapping> scanned_;
  std::vector<wine::MappedImage> images_;
};

}  // namespace symres::cli
