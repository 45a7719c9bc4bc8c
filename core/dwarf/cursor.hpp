#pragma once

#include <bit>

#include "core/base/bytes.hpp"

namespace symres::dwarf {

// Reads forward through a section. A read past the end gives zero, and leaves the cursor failed and at the
// end.
class Cursor {
 public:
  Cursor(Bytes section, uint64_t position, bool little_endian)
      : start_(section.data()), at_(start_), end_(start_ + section.size()), little_endian_(little_endian) {
    skip(position);
  }

  [[nodiscard]] uint64_t position() const { return static_cast<uint64_t>(at_ - start_); }
  [[nodiscard]] uint64_t remaining() const { return static_cast<uint64_t>(end_ - at_); }
  [[nodiscard]] bool at_end() const { return at_ == end_; }
  [[nodiscard]] bool has_failed() const { return failed_; }

  void fail() {
    failed_ = true;
    at_ = end_;
  }

  void skip(uint64_t size) {
    if (size <= remaining()) {
      at_ += size;
    } else {
      fail();
    }
  }

  uint8_t u8() {
    if (at_ != end_) return *at_++;
    failed_ = true;
    return 0;
  }

  // Reads an integer of up to eight bytes.
  uint64_t integer(unsigned width) {
    if (std::endian::native == std::endian::little && little_endian_ && remaining() >= 8 && width - 1 < 8) {
      uint64_t word = 0;
      std::memcpy(&word, at_, sizeof word);
      at_ += width;
      return word & (UINT64_MAX >> (64 - (8 * width)));
    }
    const uint64_t value = rest().integer(0, width, little_endian_);
    skip(width);
    return value;
  }

  uint64_t unsigned_leb() {
    const uint8_t first = u8();
    return first < 0x80 ? first : long_leb(first, false);
  }

  int64_t signed_leb() { return static_cast<int64_t>(long_leb(u8(), true)); }

  std::string_view c_string() {
    const std::string_view text = rest().c_string(0);
    if (text.empty() && !at_end() && *at_ != 0) fail();
    skip(text.size() + 1);
    return text;
  }

  // Reads the length that starts a unit or a table, and ends the cursor there. Returns the size of an offset
  // in it.
  uint8_t enter_table() {
    uint64_t length = integer(4);
    const bool is_long = length == UINT32_MAX;
    if (is_long) length = integer(8);
    if (length <= remaining()) {
      end_ = at_ + length;
    } else {
      fail();
    }
    return is_long ? 8 : 4;
  }

 private:
  [[nodiscard]] Bytes rest() const { return Bytes({reinterpret_cast<const char*>(at_), remaining()}); }

  uint64_t long_leb(uint8_t byte, bool is_signed) {
    uint64_t value = byte & 0x7fU;
    unsigned bits = 7;
    for (; byte >= 0x80; bits = std::min(bits + 7, 64U)) {
      byte = u8();
      if (bits < 64) value |= uint64_t{byte & 0x7fU} << bits;
    }
    return is_signed ? sign_extend(value, bits) : value;
  }

  const uint8_t* start_;
  const uint8_t* at_;
  const uint8_t* end_;
  bool little_endian_;
  bool failed_ = false;
};

}  // namespace symres::dwarf
