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

// Bytes that live as long as any copy of this value: a mapped file or a buffer.
class Blob {
 public:
  Blob() = default;
  explicit Blob(std::string buffer);

  // Only the pages that `fill` writes take memory. Empty if there is no room.
  static Blob of_zeros(uint64_t size, const std::function<void(std::span<char>)>& fill);

  // Refuses everything but a regular file, without opening it. The error is the cause alone.
  static Result<Blob> map(const std::string& path);

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] Blob part(uint64_t offset, uint64_t size) const {
    Blob piece = *this;
    piece.bytes_ = bytes_.slice(offset, size);
    return piece;
  }
  // Null for a buffer.
  [[nodiscard]] const MappedFile* mapping() const { return mapping_; }

 private:
  std::shared_ptr<const void> owner_;
  const MappedFile* mapping_ = nullptr;
  Bytes bytes_;
};

// For small files, and for those of /proc, which have no size. The error is the cause alone.
Result<std::string> read_file(const std::string& path);

// The warning for a file that is shorter than its headers say.
std::string describe_truncation(uint64_t size, uint64_t expected_size, std::string_view what_is_lost);

bool write_all(int descriptor, std::string_view bytes);

// What errno says now.
std::string system_error_text();

bool path_exists(const std::string& path);
bool is_file(const std::string& path);
bool is_folder(const std::string& path);
bool is_same_file(const std::string& one, const std::string& other);

// With links followed. A path that does not exist is returned as it is.
std::string real_path(const std::string& path);

// Changes whenever the file is replaced or written. Empty if there is no such file.
std::string file_stamp(const std::string& path);
std::string stamp_of(const struct stat& status);

// Whether the file was written, replaced or removed after `time`.
bool has_changed_since(const std::string& path, std::time_t time);

// A path stands for itself; a bare name is sought on PATH.
std::optional<std::string> find_program(const std::string& name);

// Sorted; empty if the folder cannot be read.
std::vector<std::string> list_folder(const std::string& path);

}  // namespace symres
