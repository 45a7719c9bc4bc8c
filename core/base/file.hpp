#pragma once

#include <sys/stat.h>

#include <ctime>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/result.hpp"

namespace symres {

// Owns a file descriptor, and closes it when destroyed.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

class MappedFile;

// Owns bytes, in a mapped file or a buffer, and keeps them alive for as long as any copy of the Blob exists.
class Blob {
 public:
  Blob() = default;
  explicit Blob(std::string buffer);

  // Allocates `size` zero bytes and lets `fill` write to them. Only the pages that it writes take memory. The
  // result is empty if there is no room.
  static Blob of_zeros(uint64_t size, const std::function<void(std::span<char>)>& fill);

  // Maps a regular file, and refuses anything else without opening it. An error gives the cause without the
  // path.
  static Result<Blob> map(const std::string& path);

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] Blob part(uint64_t offset, uint64_t size) const {
    Blob piece = *this;
    piece.bytes_ = bytes_.slice(offset, size);
    return piece;
  }
  // Returns the mapped file, or null if the bytes are in a buffer.
  [[nodiscard]] const MappedFile* mapping() const { return mapping_; }

 private:
  std::shared_ptr<const void> owner_;
  const MappedFile* mapping_ = nullptr;
  Bytes bytes_;
};

// Reads a whole file into memory. It suits small files, and those of /proc, which have no size. An error
// gives the cause without the path.
Result<std::string> read_file(const std::string& path);

// Returns the warning for a file that is shorter than its headers say.
std::string describe_truncation(uint64_t size, uint64_t expected_size, std::string_view what_is_lost);

bool write_all(int descriptor, std::string_view bytes);

// Returns the message for the current value of errno.
std::string system_error_text();

bool path_exists(const std::string& path);
bool is_file(const std::string& path);
bool is_folder(const std::string& path);
bool is_same_file(const std::string& one, const std::string& other);

// Returns the absolute path with all links followed. A path that does not exist is returned as it is.
std::string real_path(const std::string& path);

// Returns a stamp: a text that changes whenever the file is replaced or written. It is empty if there is no
// such file.
std::string file_stamp(const std::string& path);
// Returns the stamp that file_stamp() would give for a file of this status.
std::string stamp_of(const struct stat& status);

// Returns whether the file was written, replaced or removed after `time`.
bool has_changed_since(const std::string& path, std::time_t time);

// Returns the path of a program, or nothing if there is none. A name with a slash is taken as a path; a bare
// name is sought on PATH.
std::optional<std::string> find_program(const std::string& name);

// Returns the sorted names in a folder, or none if the folder cannot be read.
std::vector<std::string> list_folder(const std::string& path);

}  // namespace symres
