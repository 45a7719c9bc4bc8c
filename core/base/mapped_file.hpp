#pragma once

#include <sys/stat.h>

#include <atomic>
#include <memory>

#include "core/base/file.hpp"

namespace symres {

// A mapping that outlasts whatever happens to its file: pages that the file has lost read as zeros, where
// they would otherwise end the process.
class MappedFile {
 public:
  // Null if the file cannot be mapped.
  static std::shared_ptr<MappedFile> map(const FileDescriptor& file, const struct stat& status,
                                         std::string path);

  MappedFile(Bytes bytes, const struct stat& status, std::string path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  // As file_stamp() gave it then.
  [[nodiscard]] const std::string& stamp() const { return stamp_; }
  // Whether the file was old enough that any later write must change its stamp.
  [[nodiscard]] bool was_settled() const { return was_settled_; }
  // Waits until it is. That holds for what is read from then on.
  void wait_until_settled() const;
  // Whether the bytes may no longer be those that were mapped. Deleting or replacing the file changes
  // nothing.
  [[nodiscard]] bool has_changed() const;

  // For the signal handler. False if the address is not in this mapping.
  bool fill_with_zeros_from(const char* address);

 private:
  Bytes bytes_;
  struct stat status_;
  std::string path_;
  std::string stamp_;
  mutable bool was_settled_;
  std::atomic<bool> has_lost_pages_ = false;
};

}  // namespace symres
