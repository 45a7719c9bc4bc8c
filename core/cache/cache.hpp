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

// An entry's name is its path under the root. Finding one counts as using it.
std::optional<std::string> find(const std::string& name);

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
  [[nodiscard]] bool is_in(const std::string& store) const { return root_ == store; }
  // Returns the entry's path.
  Result<std::string> publish(const std::string& name);

 private:
  Draft() = default;
  static Result<Draft> start_in(const std::string& folder);

  std::string root_;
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
