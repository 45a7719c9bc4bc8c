#pragma once

#include <map>

#include "core/resolve/module_cache.hpp"
#include "wine-support/files/prefix.hpp"

namespace symres::wine {

// What a log says about where a module's file is.
struct FileRequest {
  std::vector<std::string> names;  // Spellings, of which one is right
  bool is_elf = false;
  std::string path;     // As the process knew it, if logged
  std::string program;  // The path of the process's program, if logged
};

struct CandidateFile {
  // From the most trusted.
  enum class Origin : uint8_t { user, logged_path, program_folder, system, debug_only };

  std::shared_ptr<Module> module;
  Origin origin = Origin::user;
  std::string wine_build;   // If it belongs to a Wine installation
  bool is_certain = false;  // The logged path, in a log that is being written on this machine
};

// Finds the files on this machine that a module in a log could be. It judges names only.
class ModuleFiles {
 public:
  ModuleFiles(ModuleCache& cache, std::vector<std::string> user_files, const std::string& prefix,
              const std::string& wine);

  std::vector<CandidateFile> candidates(const FileRequest& request);
  // For a module whose name the log never gives.
  std::vector<CandidateFile> candidates_for_unnamed();

  // These give way to what the user has named.
  void use_steam_app(std::string_view id);
  void use_proton(std::string_view build);

  void trust_logged_paths() { trusts_logged_paths_ = true; }
  [[nodiscard]] const Warn& warn() const { return cache_.warn(); }

 private:
  class Search;

  const std::vector<std::string>& listing_of(const std::string& folder);
  void use_wine(const std::optional<std::string>& program);
  const std::string& build_of_folder(const std::string& folder);

  ModuleCache& cache_;
  std::vector<std::string> user_files_;
  Prefix prefix_;
  bool user_named_prefix_;
  bool user_named_wine_;
  bool knows_proton_ = false;
  std::optional<SearchPath> game_;
  std::vector<std::string> builtin_folders_;
  std::string build_tree_;
  std::map<std::string, std::vector<std::string>> listings_;
  std::map<std::string, std::string> builds_;
  std::set<std::string> unusable_;
  bool trusts_logged_paths_ = false;
};

}  // namespace symres::wine
