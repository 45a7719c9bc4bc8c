#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>

#include "core/base/file.hpp"

namespace symres {

// Supplies bytes as they arrive, from a file, a pipe or a decoder on top of one.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  // Waits for at least one byte and returns what has arrived, or an empty view at the end. The view lasts
  // until the next call. An error gives the cause without the path.
  virtual Result<std::string_view> next() = 0;
  // Returns whether next() would return within `timeout`.
  virtual bool is_ready(std::chrono::milliseconds timeout) = 0;
};

// Reads an open file or pipe.
class DescriptorSource final : public ByteSource {
 public:
  explicit DescriptorSource(FileDescriptor descriptor);

  Result<std::string_view> next() override;
  bool is_ready(std::chrono::milliseconds timeout) override;

  // Returns the size of the file, or zero for a pipe.
  [[nodiscard]] uint64_t size() const { return size_; }
  // Returns when the file was last written, or nothing for a pipe.
  [[nodiscard]] std::optional<std::time_t> modified() const { return modified_; }
  [[nodiscard]] uint64_t position() const { return position_; }

 private:
  FileDescriptor descriptor_;
  std::unique_ptr<std::array<char, size_t{128} << 10>> buffer_;
  uint64_t size_ = 0;
  uint64_t position_ = 0;
  std::optional<std::time_t> modified_;
};

// Opens a file or pipe; "-" means standard input. An error gives the cause without the path.
Result<std::unique_ptr<DescriptorSource>> open_source(const std::string& path);

}  // namespace symres
