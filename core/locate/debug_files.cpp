#include "core/locate/debug_files.hpp"

#include "core/dwarf/dwarf_info.hpp"
#include "core/locate/local_stores.hpp"
#include "core/locate/open_image.hpp"
#include "core/model/debug_info.hpp"

namespace symres {
namespace {

constexpr std::string_view kSystemDebugFolder = "/usr/lib/debug";
using Outcome = SearchStep::Outcome;

std::string stamp_for(const std::string& path) {
  return file_stamp(path_exists(path) ? path : std::string(folder_of(path)));
}

}  // namespace

DebugFileFinder::DebugFileFinder(const Image& image, std::string name, const std::string& image_path,
                                 std::string root, std::shared_ptr<const SearchPath> search, Warn warn)
    : image_(image),
      name_(std::move(name)),
      root_(std::move(root)),
      search_(std::move(search)),
      warn_(std::move(warn)) {
  if (image_path.empty()) return;
  folders_.push_back(real_path(join_path(folder_of(image_path), ".")));
  const std::string followed(folder_of(real_path(image_path)));
  if (!followed.empty() && followed != folders_.front()) folders_.push_back(followed);
  if (!root_.empty()) folders_.push_back(root_ + std::string(folder_of(image_path)));
}

std::optional<DebugFile> DebugFileFinder::find_pdb() {
  const std::string& recorded = image_.debug_links().pdb_path;
  if (recorded.empty()) return std::nullopt;
  const std::vector<std::string> names = {std::string(base_name(recorded)),
                                          fmt::format("{}.pdb", without_extension(name_))};
  std::vector<Candidate> paths;
  for (const std::string& folder : folders_) {
    for (const std::string& name : names) paths.push_back({join_path(folder, name)});
  }
  add_recorded_path(recorded, folders_.empty() ? "" : folders_.front(), paths);
  return search(
      paths, names,
      [&](const Image& candidate, const Candidate& where) {
        return is_debug_only(candidate, Source::pdb)
                   ? verify_debug_file(image_, candidate, false)
                   : Verdict{Agreement::mismatch, where.related ? "it is not a PDB" : ""};
      },
      key_of_kind(FileKey::Kind::pdb));
}

std::optional<DebugFile> DebugFileFinder::find_separate_file() {
  std::vector<Candidate> paths;
  add_build_id_paths(image_.identity().build_id, paths);
  const auto& link = image_.debug_links().debuglink;
  const std::string linked(link ? base_name(link->name) : "");
  const std::string_view stem = without_extension(name_);
  std::vector<std::string> names = {name_ + ".debug", fmt::format("{}.debug", stem), name_ + ".dbg", name_};
  if (link) names.insert(names.begin(), linked);
  for (const std::string& folder : folders_) {
    if (link) {
      paths.push_back({join_path(folder, linked)});
      paths.push_back({join_path(folder, ".debug/" + linked)});
      const std::string& root = search_->sysroot();
      const std::string in_target = folder.starts_with(root) ? folder.substr(root.size()) : folder;
      paths.push_back({search_->under_sysroot(join_path(join_path(kSystemDebugFolder, in_target), linked))});
    } else if (!image_.identity().debug_id.empty()) {
      paths.push_back({join_path(folder, name_ + ".debug")});
    }
  }

  return search(
      paths, names,
      [&](const Image& candidate, const Candidate& where) -> Verdict {
        if (!dwarf::has_debug_info(candidate) && (!candidate.has_symbol_table() || image_.has_symbol_table()))
          return {Agreement::mismatch, ""};
        Verdict verdict =
            verify_debug_file(image_, candidate, link && equal_ignoring_case(base_name(where.path), linked));
        // A name and a layout are weak evidence; a layout alone is none.
        if (verdict.agreement == Agreement::cannot_tell && !where.related) {
          return {Agreement::mismatch, "it has another name, and no id or code to match it by"};
        }
        return verdict;
      },
      key_of_kind(FileKey::Kind::debuginfo));
}

std::optional<DebugFile> DebugFileFinder::find_breakpad_file() {
  const auto file_key = key_of_kind(FileKey::Kind::breakpad);
  if (!file_key) return std::nullopt;
  const std::vector<std::string> names = {file_key->file, name_ + ".sym",
                                          fmt::format("{}.sym", without_extension(name_))};
  std::vector<Candidate> paths;
  for (const std::string& folder : folders_) {
    // Few projects have a Breakpad file, so the places that lack it are not worth listing.
    for (const std::string& name : names) {
      if (path_exists(join_path(folder, name))) paths.push_back({join_path(folder, name)});
    }
  }
  return search(
      paths, names,
      [&](const Image& candidate, const Candidate&) {
        return is_debug_only(candidate, Source::breakpad) ? verify_debug_file(image_, candidate, false)
                                                          : Verdict{Agreement::mismatch, ""};
      },
      file_key);
}

std::optional<DebugFile> DebugFileFinder::download() {
  tried_.clear();
  const Found found = search_->download(debug_file_keys(image_, name_));
  if (found.path.empty() && !found.steps.empty())
    retry_from_ =
        search_->policy() < DownloadPolicy::on_need ? DownloadPolicy::on_need : DownloadPolicy::retry_misses;
  return take(found,
              [](const Image&, const Candidate&) { return Verdict{Agreement::match, "its id matches"}; });
}

std::optional<FileKey> DebugFileFinder::key_of_kind(FileKey::Kind kind) const {
  const std::vector<FileKey> all = debug_file_keys(image_, name_);
  const auto found = std::ranges::find(all, kind, &FileKey::kind);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

std::optional<DebugFile> DebugFileFinder::take(const Found& found, const Judge& judge) {
  for (const SearchStep& step : found.steps) record(step);
  return found.path.empty() ? std::nullopt : try_candidate({found.path}, judge);
}

void DebugFileFinder::record(SearchStep step) {
  const auto same = [&](const SearchStep& earlier) {
    return earlier.path == step.path && earlier.outcome == step.outcome;
  };
  if (std::ranges::any_of(steps_, same)) return;
  if (step.path.starts_with('/')) stamps_[step.path] = stamp_for(step.path);
  search_->trace(name_, step);
  steps_.push_back(std::move(step));
}

std::optional<DebugFile> DebugFileFinder::find_alternate(const DebugFile& owner) {
  const auto& link = owner.image->debug_links().alternate;
  if (!link) return std::nullopt;
  const std::string folder(folder_of(real_path(owner.path)));
  const std::string name(base_name(link->path));
  std::vector<Candidate> paths;
  add_recorded_path(link->path, folder, paths);
  paths.push_back({join_path(folder, name)});
  add_build_id_paths(link->build_id, paths);
  const Judge judge = [&](const Image& candidate, const Candidate&) -> Verdict {
    const std::string& id = candidate.identity().build_id;
    if (compare_ids(id, link->build_id) == Agreement::match) return {Agreement::match, "its id matches"};
    return {Agreement::mismatch,
            fmt::format("it is for another build: its id is {}, and the DWARF wants {}", id, link->build_id)};
  };
  const auto file_key = FileKey::of(FileKey::Kind::debuginfo, name, link->build_id);
  auto found = search(paths, {name}, judge, file_key);
  if (!found && file_key) found = take(search_->download({*file_key}), judge);
  if (!found)
    warn_(fmt::format("{}: its shared DWARF, {}, was not found, so names may be missing", owner.path,
                      link->path));
  return found;
}

std::optional<DebugFile> DebugFileFinder::find_split_file(const std::string& recorded_path,
                                                          const std::function<bool(const Image&)>& accept) {
  const std::vector<std::string> names = {name_ + ".dwp", std::string(base_name(recorded_path))};
  std::vector<Candidate> paths;
  for (const std::string& folder : folders_) {
    for (const std::string& name : names) paths.push_back({join_path(folder, name)});
  }
  add_recorded_path(recorded_path, folders_.empty() ? "" : folders_.front(), paths);
  auto found = search(paths, names, [&](const Image& candidate, const Candidate&) -> Verdict {
    if (accept(candidate)) return {Agreement::match, "it has the unit's id"};
    return {Agreement::mismatch, "it is for another build: it has no unit with the right id"};
  });
  if (!found)
    warn_(fmt::format("{}: its split DWARF, {}, was not found, so inlined calls are missing", name_,
                      recorded_path));
  return found;
}

bool DebugFileFinder::is_outdated() const {
  return (retry_from_ && search_->policy() >= *retry_from_) ||
         std::ranges::any_of(stamps_,
                             [](const auto& tried) { return tried.second != stamp_for(tried.first); });
}

// Tries the cheap places first, and walks the user's folders only if those fail.
std::optional<DebugFile> DebugFileFinder::search(const std::vector<Candidate>& direct,
                                                 const std::vector<std::string>& names, const Judge& judge,
                                                 const std::optional<FileKey>& by_id) {
  const size_t first_step = steps_.size();
  tried_.clear();
  std::optional<DebugFile> best;
  const auto settled_by = [&](const Candidate& candidate) {
    if (best && best->verified) return;
    if (auto found = try_candidate(candidate, judge); found && (!best || found->verified))
      best = std::move(found);
  };
  for (const std::string& file : search_->files()) {
    const auto same = [&](const std::string& name) { return equal_ignoring_case(name, base_name(file)); };
    settled_by({file, std::ranges::any_of(names, same)});
  }
  for (const Candidate& candidate : direct) settled_by(candidate);
  if (by_id && !(best && best->verified)) {
    if (auto kept = take(find_in_local_stores(*by_id, *search_), judge)) best = std::move(kept);
  }
  for (const std::string& folder : search_->folders())
    settled_by({join_path(folder, names.front()), true, false});
  for (const std::string& name : names) {
    if (best && best->verified) break;
    for (const std::string& path : search_->files_named(name)) settled_by({path});
  }

  // A refusal matters only if nothing better turned up.
  for (size_t i = first_step; i < steps_.size() && !best; ++i) {
    if (steps_[i].outcome != Outcome::refused || !steps_[i].related) continue;
    warn_(fmt::format("{}: not used for {}: {}", steps_[i].path, name_, steps_[i].why));
  }
  return best;
}

std::optional<DebugFile> DebugFileFinder::try_candidate(const Candidate& candidate, const Judge& judge) {
  const std::string path = !candidate.any_case || path_exists(candidate.path)
                               ? candidate.path
                               : find_ignoring_case(candidate.path).value_or(candidate.path);
  // A path inside a container is not resolved, since it would lead to another file on this machine.
  if (!tried_.insert(!root_.empty() && path.starts_with(root_) ? path : real_path(path)).second)
    return std::nullopt;
  const auto note = [&](Outcome outcome, std::string why) {
    record({path, outcome, std::move(why), candidate.related});
    return std::nullopt;
  };
  if (!path_exists(path)) return note(Outcome::not_found, "");

  // Warnings are held back until the file proves to be the right one.
  const auto held = std::make_shared<std::pair<std::vector<std::string>, Warn>>();
  const bool was_in_use = in_use_.contains(path);
  if (!was_in_use) {
    auto opened = open_image(path, [held](const std::string& cause) {
      held->second ? held->second(cause) : held->first.push_back(cause);
    });
    if (!opened) return note(Outcome::refused, opened.error().message);
    in_use_[path] = std::move(*opened);
  }
  const std::shared_ptr<const Image> image = in_use_[path];
  Verdict verdict = judge(*image, {path, candidate.related});
  if (verdict.agreement == Agreement::mismatch) {
    if (!was_in_use) in_use_.erase(path);
    if (!held->first.empty()) verdict.why = held->first.front();
    // A file with nothing to offer, such as the image itself, is no refusal.
    return verdict.why.empty() ? std::nullopt : note(Outcome::refused, std::move(verdict.why));
  }
  held->second = warn_about(path, warn_);
  for (const std::string& cause : held->first) held->second(cause);
  note(Outcome::used, std::move(verdict.why));
  return DebugFile{path, image, verdict.agreement == Agreement::match};
}

void DebugFileFinder::add_build_id_paths(const std::string& build_id, std::vector<Candidate>& paths) const {
  if (build_id.size() < 4) return;
  const std::string relative =
      fmt::format(".build-id/{}/{}.debug", build_id.substr(0, 2), build_id.substr(2));
  for (const std::string& folder : search_->folders()) {
    paths.push_back(
        {join_path(base_name(folder) == ".build-id" ? folder_of(folder) : folder, relative), true, false});
  }
  paths.push_back({search_->under_sysroot(join_path(kSystemDebugFolder, relative)), true, false});
  if (!root_.empty()) paths.push_back({root_ + join_path(kSystemDebugFolder, relative), true, false});
}

// Adds the candidates for a path that was recorded on a build machine. Whatever it leads to here is verified
// like any other file.
void DebugFileFinder::add_recorded_path(std::string_view recorded, const std::string& folder,
                                        std::vector<Candidate>& paths) const {
  std::string path(recorded.size() > 1 && recorded[1] == ':' ? recorded.substr(2) : recorded);
  std::ranges::replace(path, '\\', '/');
  if (!is_absolute(path)) {
    paths.push_back({join_path(folder, path)});
    return;
  }
  paths.push_back({search_->under_sysroot(path)});
  if (!root_.empty()) paths.push_back({root_ + path});
  paths.push_back({path});
}

}  // namespace symres
