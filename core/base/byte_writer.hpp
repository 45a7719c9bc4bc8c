#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace symres {

// Builds little-endian binary data.
class ByteWriter {
 public:
  ByteWriter& integer(uint64_t value, unsigned width) {
    for (unsigned i = 0; i < width; ++i) bytes_ += static_cast<char>(value >> (8 * i));
    return *this;
  }
  ByteWriter& u8(uint64_t value) { return integer(value, 1); }
  ByteWriter& u16(uint64_t value) { return integer(value, 2); }
  ByteWriter& u32(uint64_t value) { return integer(value, 4); }
  ByteWriter& u64(uint64_t value) { return integer(value, 8); }

  ByteWriter& unsigned_leb(uint64_t value) {
    for (; value >= 0x80; value >>= 7) u8(value | 0x80);
    return u8(value);
  }
  ByteWriter& signed_leb(int64_t value) {
    for (; value < -0x40 || value >= 0x40; value >>= 7) u8(value | 0x80);
    return u8(value & 0x7f);
  }

  ByteWriter& raw(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }
  // Writes `text` and a terminating NUL. It stops at any NUL in `text`, as a reader would.
  ByteWriter& c_string(std::string_view text) { return raw(text.substr(0, text.find('\0'))).u8(0); }
  ByteWriter& pad_to(uint64_t alignment) {
    bytes_.append((alignment - (size() % alignment)) % alignment, '\0');
    return *this;
  }
  // Overwrites `width` bytes at `offset` with `value`.
  void patch(uint64_t offset, uint64_t value, unsigned width) {
    for (unsigned i = 0; i < width; ++i) bytes_.at(offset + i) = static_cast<char>(value >> (8 * i));
  }
  ByteWriter& zeros(uint64_t count) {
    bytes_.append(count, '\0');
    return *this;
  }
  void reserve(uint64_t size) { bytes_.reserve(size); }
  void clear() { bytes_.clear(); }

  [[nodiscard]] uint64_t size() const { return bytes_.size(); }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace symres
