#pragma once

#include <optional>

#include "core/base/bytes.hpp"
#include "core/model/address.hpp"

// This header decodes the few ARM instructions that PE thunks and ELF stubs are both made of.
namespace symres::arm64 {

constexpr bool is_adrp(uint32_t word) { return (word & 0x9f000000) == 0x90000000; }
constexpr bool is_adrp_x16(uint32_t word) { return is_adrp(word) && (word & 0x1f) == 16; }

constexpr uint64_t adrp_target(uint32_t word, uint64_t address) {
  const uint64_t pages = (((word >> 5) & 0x7ffff) << 2) | ((word >> 29) & 3);
  return align_down(address, kPageSize) + (sign_extend(pages, 21) * kPageSize);
}

// Returns the offset in a 64-bit `ldr x, [base, offset]`.
constexpr uint64_t load_offset(uint32_t word) { return uint64_t{(word >> 10) & 0xfff} * 8; }

}  // namespace symres::arm64

namespace symres::thumb {

inline constexpr uint32_t kLoadPcFromIp = 0xf000f8dc;  // ldr.w pc, [ip]

// Returns the constant of `movw ip, low; movt ip, high`, or nothing if `code` starts with other instructions.
inline std::optional<uint32_t> value_moved_to_ip(Bytes code) {
  constexpr uint32_t kFixedBits = 0x8f00fbf0;
  if ((code.u32(0) & kFixedBits) != 0x0c00f240 || (code.u32(4) & kFixedBits) != 0x0c00f2c0)
    return std::nullopt;
  const auto half = [](uint32_t word) {
    return ((word & 0xf) << 12) | ((word & 0x400) << 1) | ((word >> 20) & 0x700) | ((word >> 16) & 0xff);
  };
  return half(code.u32(0)) | (half(code.u32(4)) << 16);
}

}  // namespace symres::thumb
