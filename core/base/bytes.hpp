#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

namespace symres {

// Gives access to untrusted bytes that it does not own. No operation reads outside them, whatever the
// arguments.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string_view text) : text_(text) {}

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] const uint8_t* data() const { return reinterpret_cast<const uint8_t*>(text_.data()); }
  [[nodiscard]] uint64_t size() const { return text_.size(); }
  [[nodiscard]] bool empty() const { return text_.empty(); }

  [[nodiscard]] bool holds(uint64_t offset, uint64_t length) const {
    return offset <= size() && length <= size() - offset;
  }

  // Returns as much of the range as exists.
  [[nodiscard]] Bytes slice(uint64_t offset, uint64_t length = UINT64_MAX) const {
    return offset < size() ? Bytes(text_.substr(offset, length)) : Bytes();
  }

  [[nodiscard]] bool starts_with(std::string_view prefix) const { return text_.starts_with(prefix); }

  // Returns the record at `offset`, or nothing if it does not fit. T must carry its own byte order, as LLVM's
  // file records do.
  template <typename T>
  [[nodiscard]] std::optional<T> record(uint64_t offset) const {
    static_assert(std::is_trivially_copyable_v<T>);
    if (!holds(offset, sizeof(T))) return std::nullopt;
    T value;
    std::memcpy(&value, data() + offset, sizeof(T));
    return value;
  }

  // Returns the integer of `width` bytes at `offset`, or zero if it reaches past the end.
  [[nodiscard]] uint64_t integer(uint64_t offset, unsigned width, bool little_endian = true) const {
    if (!holds(offset, width)) return 0;
    uint64_t value = 0;
    if (std::endian::native == std::endian::little && little_endian && width - 1 < sizeof value) {
      std::memcpy(&value, data() + offset, width);
      return value;
    }
    for (unsigned i = 0; i < width; ++i) {
      value = (value << 8) | data()[offset + (little_endian ? width - 1 - i : i)];
    }
    return value;
  }
  [[nodiscard]] uint8_t u8(uint64_t offset) const { return offset < size() ? data()[offset] : 0; }
  [[nodiscard]] uint16_t u16(uint64_t offset) const { return static_cast<uint16_t>(integer(offset, 2)); }
  [[nodiscard]] uint32_t u32(uint64_t offset) const { return static_cast<uint32_t>(integer(offset, 4)); }
  [[nodiscard]] uint64_t u64(uint64_t offset) const { return integer(offset, 8); }

  // Returns the NUL-terminated string at `offset`. The result is empty if the terminator is missing, since
  // half a name would be a wrong name.
  [[nodiscard]] std::string_view c_string(uint64_t offset) const {
    const std::string_view rest = slice(offset).text();
    const size_t end = rest.find('\0');
    return end == std::string_view::npos ? std::string_view() : rest.substr(0, end);
  }

  // Returns the string in a NUL-padded field. A string that fills the field needs no terminator.
  [[nodiscard]] std::string_view padded_string(uint64_t offset, uint64_t width) const {
    const std::string_view field = slice(offset, width).text();
    return field.substr(0, field.find('\0'));
  }

 private:
  std::string_view text_;
};

constexpr uint64_t align_down(uint64_t value, uint64_t alignment) { return value - (value % alignment); }
constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return align_down(value + alignment - 1, alignment);
}

// Returns the low `bits` bits of `value` as a two's complement number, widened to 64 bits.
constexpr uint64_t sign_extend(uint64_t value, unsigned bits) {
  const uint64_t sign = uint64_t{1} << (bits - 1);
  return ((value & ((sign << 1) - 1)) ^ sign) - sign;
}

}  // namespace symres
