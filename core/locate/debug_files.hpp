#pragma once

#include <memory>
#include <set>

#include "core/locate/search_path.hpp"
#include "core/locate/verify.hpp"

namespace symres {

struct DebugFile {
  std::string path;
  std::shared_ptr<const Image> image;
  bool verified = true;
};

// Finds the files that hold what was split off one image, and records where it looked.
class DebugFileFinder {
 public:
  // Prepares a search for the debug files of `image`. `image_path` is a path under `root`, if that is given,
  // and is empty for an image that has no file.
  DebugFileFinder(const Image& image, std::string name, const std::string& image_path, std::string root,
                  std::shared_ptr<const SearchPath> search, Warn warn);

  std::optional<DebugFile> find_pdb();
  // Finds a separate debug file by build-id or by debuglink, or an unstripped copy among the user's files and
  // folders.
  std::optional<DebugFile> find_separate_file();
  std::optional<DebugFile> find_breakpad_file();
  // Downloads a debug file of whichever kind a server has.
  std::optional<DebugFile> download();
  // Finds the dwz file that belongs to `owner`, the file that holds the DWARF.
  std::optional<DebugFile> find_alternate(const DebugFile& owner);
  // Finds a .dwp or .dwo file that `accept` returns true for.
  std::optional<DebugFile> find_split_file(const std::string& recorded_path,
                                           const std::function<bool(const Image&)>& accept);

  [[nodiscard]] const std::vector<SearchStep>& steps() const { return steps_; }
  // Returns whether searching again could end differently.
  [[nodiscard]] bool is_outdated() const;

 private:
  struct Candidate {
    std::string path;
    bool related = true;
    bool any_case = true;
  };
  using Judge = std::function<Verdict(const Image&, const Candidate&)>;

  std::optional<DebugFile> search(const std::vector<Candidate>& direct, const std::vector<std::string>& names,
                                  const Judge& judge, const std::optional<FileKey>& by_id = {});
  std::optional<DebugFile> take(const Found& found, const Judge& judge);
  [[nodiscard]] std::optional<FileKey> key_of_kind(FileKey::Kind kind) const;
  void record(SearchStep step);
  std::optional<DebugFile> try_candidate(const Candidate& candidate, const Judge& judge);
  void add_build_id_paths(const std::string& build_id, std::vector<Candidate>& paths) const;
  void add_recorded_path(std::string_view recorded, const std::string& folder,
                         std::vector<Candidate>& paths) const;

  const Image& image_;
  std::string name_;
  std::string root_;
  std::vector<std::string> folders_;  // The image's own, before and after following links
  std::shared_ptr<const SearchPath> search_;
  Warn warn_;
  std::vector<SearchStep> steps_;
  std::map<std::string, std::string>
      stamps_;  // The stamp of each file tried, or of the folder that lacked it
  // Holds the least download policy under which the servers are worth asking again.
  std::optional<DownloadPolicy> retry_from_;
  std::set<std::string> tried_;
  std::map<std::string, std::shared_ptr<const Image>> in_use_;
};

}  // namespace symres
