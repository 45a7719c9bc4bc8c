#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>

#include "core/base/file.hpp"

namespace symres {

// Bytes as they arrive, from a file, a pipe or a decoder on top of one.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  // Waits for at least one byte; empty at the end. The view lasts until the next call. The error is
  // the cause alone.
  virtual Result<std::string_view> next() = 0;
  // Whether next() would return within `patience`.
  virtual bool is_ready(std::chrono::milliseconds patience) = 0;
};

// An open file or pipe.
class DescriptorSource final : public ByteSource {
 public:
  explicit DescriptorSource(FileDescriptor descriptor);

  Result<std::string_view> next() override;
  bool is_ready(std::chrono::milliseconds patience) override;

  // Zero for a pipe.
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

// "-" is standard input. The error is the cause alone.
Result<std::unique_ptr<DescriptorSource>> open_source(const std::string& path);

}  // namespace symres
