#pragma once

#include <optional>

#include "core/base/file.hpp"

// Files that can be made again. Any of them may be deleted at any time, and many processes may share them.
namespace symres::cache {

// $SYMRES_CACHE, else symres under $XDG_CACHE_HOME or ~/.cache.
std::string root();
// That, and the private folder that stands in for it, if there is one.
std::vector<std::string> roots();
// Whether any process has added an entry since this was last asked.
bool take_growth_mark();

// Untrusted text as one harmless component of a path.
std::string safe_name(std::string_view name);
// 32 hexadecimal digits that stand for the bytes.
std::string digest(std::string_view bytes);

// An entry's name is a relative path. Its file is at that path under the root, with a checksum of the name
// added, by which symres tells its own files from any others there. Finding an entry counts as using it.
std::optional<std::string> find(const std::string& name);
// Returns the name of the entry whose file has this path under the root, or nothing if symres did not write
// it.
std::optional<std::string> name_of_file(std::string_view relative_path);
// Deletes the file at `path` if it is an entry.
void discard(const std::string& path);

// An entry that is being written. Nobody sees it before publish(), and it leaves nothing if that never comes.
// If the cache is full or read-only, it goes to a private folder under $TMPDIR instead.
class Draft {
 public:
  // `store` is a folder to use rather than the cache, if it can be written.
  static Result<Draft> start(const std::string& store = "");

  Draft(Draft&&) = default;
  Draft& operator=(Draft&&) = default;
  ~Draft();

  Result<void> write(std::string_view bytes);
  // A way to read what has been written.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] bool is_in(const std::string& folder) const { return root_ == folder; }
  [[nodiscard]] bool is_in_store() const { return is_in_store_; }
  // Returns the entry's path.
  Result<std::string> publish(const std::string& name);

 private:
  Draft() = default;
  static Result<Draft> start_in(const std::string& folder);

  std::string root_;
  bool is_in_store_ = false;
  FileDescriptor file_;
  std::string temporary_;  // Only where the file system has no nameless files
};

// These two end an entry with a checksum, and refuse one that does not match it.
Result<std::string> store_sealed(const std::string& name, std::string_view bytes);
struct Sealed {
  std::string path;
  Blob contents;
};
std::optional<Sealed> find_sealed(const std::string& name);

}  // namespace symres::cache
