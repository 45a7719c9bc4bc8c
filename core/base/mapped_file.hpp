#pragma once

#include <sys/stat.h>

#include <atomic>
#include <memory>

#include "core/base/file.hpp"

namespace symres {

// Maps a file so that truncating it cannot crash the process: pages that the file has lost read as zeros.
class MappedFile {
 public:
  // Maps an open file, or returns null if it cannot be mapped.
  static std::shared_ptr<MappedFile> map(const FileDescriptor& file, const struct stat& status,
                                         std::string path);

  MappedFile(Bytes bytes, const struct stat& status, std::string path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  // Returns what file_stamp() gave when the file was mapped.
  [[nodiscard]] const std::string& stamp() const { return stamp_; }
  // Returns whether the file was old enough, when mapped, that any later write must change its stamp.
  [[nodiscard]] bool has_reliable_stamp() const { return has_reliable_stamp_; }
  // Waits until the file is old enough for a reliable stamp. The guarantee covers only what is read
  // afterwards.
  void wait_for_reliable_stamp() const;
  // Returns whether the bytes may no longer be those that were mapped. Deleting or replacing the file does
  // not count as a change.
  [[nodiscard]] bool has_changed() const;

  // Replaces the pages from `address` on with zeros; the SIGBUS handler calls it. Returns false if the
  // address is not in this mapping.
  bool fill_with_zeros_from(const char* address);

 private:
  Bytes bytes_;
  struct stat status_;
  std::string path_;
  std::string stamp_;
  mutable bool has_reliable_stamp_;
  std::atomic<bool> has_lost_pages_ = false;
};

// Gives the system back the pages of all mapped files, and those of the heap that are free. A file's pages
// are mapped again when they are next read.
void release_idle_pages();

}  // namespace symres
