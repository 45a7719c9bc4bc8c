#pragma once

#include <optional>

#include "core/locate/search_step.hpp"
#include "core/model/image.hpp"

namespace symres {

// A file that stores and servers know by an id.
struct Wanted {
  enum class Kind : uint8_t { pdb, image, breakpad, debuginfo, executable };  // The last two are debuginfod's

  Kind kind = Kind::pdb;
  std::string folder;  // A store has it at FOLDER/KEY/FILE
  std::string key;
  std::string file;

  // Nothing if the name or the id is missing, or could not be one part of a path.
  static std::optional<Wanted> of(Kind kind, std::string_view name, std::string_view key);

  [[nodiscard]] bool is_debuginfods() const { return kind >= Kind::debuginfo; }
  [[nodiscard]] std::string cache_entry() const;
  // The name of its CAB file.
  [[nodiscard]] std::string packed_file() const { return file.substr(0, file.size() - 1) + "_"; }
  // Succeeds if the file has its full length and is the one. The error is the cause alone.
  [[nodiscard]] Result<void> check(const std::string& path) const;
  // Does the same, and reads all of the file's debug information to see that it is sound.
  [[nodiscard]] Result<void> check_contents(const std::string& path) const;

  friend auto operator<=>(const Wanted&, const Wanted&) = default;
};

// What could give an image its debug information, the best first.
std::vector<Wanted> debug_files_wanted_by(const Image& image, const std::string& name);
std::optional<Wanted> image_wanted(std::string_view name, const Identity& identity);

// The end of a search in stores or on servers.
struct Found {
  std::string path;  // Empty if nothing was
  std::vector<SearchStep> steps;
  bool had_server_error = false;  // A server failed, or sent something other than the file
};

}  // namespace symres
