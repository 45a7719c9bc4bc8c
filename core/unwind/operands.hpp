#pragma once

#include <llvm/Support/LEB128.h>

#include <string>

#include "core/base/bytes.hpp"

namespace symres::unwind {

// Reads the operands of CFI instructions and DWARF expressions. Past the end they are zero.
class Operands {
 public:
  explicit Operands(Bytes bytes) : bytes_(bytes) {}

  [[nodiscard]] bool at_end() const { return at_ >= bytes_.size(); }
  [[nodiscard]] bool has_overrun() const { return at_ > bytes_.size(); }
  void skip(uint64_t distance) { at_ += distance; }

  uint64_t fixed(unsigned width) {
    at_ += width;
    return bytes_.integer(at_ - width, width);
  }
  uint64_t unsigned_leb() { return leb(llvm::decodeULEB128); }
  int64_t signed_leb() { return leb(llvm::decodeSLEB128); }
  std::string block() {
    const uint64_t size = std::min(unsigned_leb(), bytes_.size() + 1);
    at_ += size;
    return std::string(bytes_.slice(at_ - size, size).text());
  }

 private:
  template <typename T>
  T leb(T (*decode)(const uint8_t*, unsigned*, const uint8_t*, const char**)) {
    const Bytes rest = bytes_.slice(at_);
    unsigned size = 0;
    const char* error = nullptr;
    const T value = rest.empty() ? 0 : decode(rest.data(), &size, rest.data() + rest.size(), &error);
    at_ = rest.empty() || error != nullptr ? bytes_.size() + 1 : at_ + size;
    return value;
  }

  Bytes bytes_;
  uint64_t at_ = 0;
};

}  // namespace symres::unwind
