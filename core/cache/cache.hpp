#pragma once

#include <optional>

#include <array>
#include <span>
#include "core/base/file.hpp"

// The cache holds files that can be made again. Any of them may be deleted at any time, and many processes
// may share them.
namespace symres::cache {

// Returns the cache's folder: $SYMRES_CACHE, else symres under $XDG_CACHE_HOME or ~/.cache.
std::string root();
// Returns root() and, if it exists, the private fallback folder under $TMPDIR.
std::vector<std::string> roots();
// Returns whether any process has added an entry since the last call, and clears the marker that says so.
bool take_growth_marker();

// Turns untrusted text into one harmless component of a path.
std::string safe_name(std::string_view name);
// Returns a hash of the bytes as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

// Returns the path of an entry and marks the entry as used, or returns nothing if there is none. An entry's
// name is a relative path. Its file is at that path under the root, with a checksum of the name added, by
// which symres tells its own files from any others there.
std::optional<std::string> find(const std::string& name);
// Returns the name of the entry whose file has this path under the root, or nothing if symres did not write
// it.
std::optional<std::string> name_of_file(std::string_view relative_path);
// Deletes the file at `path` if it is an entry.
void discard(const std::string& path);

// Writes a new cache entry. Nobody sees the entry before publish(), and an unpublished draft leaves nothing
// behind. If the cache is full or read-only, the entry goes to a private folder under $TMPDIR instead.
class Draft {
 public:
  // Starts an empty entry. It goes to the symbol store `store` if that is given and writable, and otherwise
  // to the cache.
  static Result<Draft> start(const std::string& store = "");

  Draft(Draft&&) = default;
  Draft& operator=(Draft&&) = default;
  ~Draft();

  Result<void> write(std::string_view bytes);
  // Returns a path from which the bytes written so far can be read.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] bool is_in(const std::string& folder) const { return root_ == folder; }
  [[nodiscard]] bool is_in_store() const { return is_in_store_; }
  // Makes the entry visible under `name`, and returns its path.
  Result<std::string> publish(const std::string& name);

 private:
  Draft() = default;
  static Result<Draft> start_in(const std::string& folder);

  std::string root_;
  bool is_in_store_ = false;
  FileDescriptor file_;
  std::string temporary_;  // Only where the file system has no nameless files
};

// Stores the bytes as a cache entry that ends with their checksum, and returns its path.
Result<std::string> store_checksummed(const std::string& name, std::span<const std::string_view> runs);
inline Result<std::string> store_checksummed(const std::string& name, std::string_view bytes) {
  return store_checksummed(name, std::array{bytes});
}
struct ChecksummedEntry {
  std::string path;
  Blob contents;
};
// Returns an entry that store_checksummed() wrote, or nothing if it is missing or does not match its
// checksum.
std::optional<ChecksummedEntry> find_checksummed(const std::string& name);

}  // namespace symres::cache
