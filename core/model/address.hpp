#pragma once

#include <compare>
#include <cstdint>

namespace symres {

// Represents a position in one kind of address space. Kinds do not mix: only a Layout and a module's base
// convert between them. Arithmetic wraps.
template <typename Kind>
struct Position {
  uint64_t value = 0;

  friend constexpr auto operator<=>(Position, Position) = default;
  friend constexpr Position operator+(Position at, uint64_t distance) { return {at.value + distance}; }
  friend constexpr Position operator-(Position at, uint64_t distance) { return {at.value - distance}; }
  friend constexpr uint64_t operator-(Position later, Position earlier) {
    return later.value - earlier.value;
  }
};

using RuntimeAddress = Position<struct InProcess>;  // Where the process has it
using LinkAddress = Position<struct AsLinked>;      // What the linker wrote in the file
using ModuleOffset = Position<struct InModule>;     // From the module's base: a PE's RVA
using FileOffset = Position<struct InFile>;

template <typename P>
struct Range {
  P begin;
  P end;  // Exclusive

  // Returns the range of `size` bytes from `begin`. A range that would pass the end of the address space
  // stops there.
  static constexpr Range of_size(P begin, uint64_t size) {
    return {begin, size > UINT64_MAX - begin.value ? P{UINT64_MAX} : begin + size};
  }

  [[nodiscard]] constexpr bool contains(P position) const { return begin <= position && position < end; }
  [[nodiscard]] constexpr bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr uint64_t size() const { return empty() ? 0 : end - begin; }
  friend constexpr bool operator==(Range, Range) = default;
};

using OffsetRange = Range<ModuleOffset>;
using RuntimeRange = Range<RuntimeAddress>;

// Holds a code address, and whether it is a program counter or a return address.
class FrameAddress {
 public:
  static constexpr FrameAddress program_counter(RuntimeAddress address) { return {address, false}; }
  static constexpr FrameAddress return_address(RuntimeAddress address) { return {address, true}; }

  [[nodiscard]] constexpr RuntimeAddress given() const { return address_; }
  [[nodiscard]] constexpr bool is_return_address() const { return returns_; }

  // Returns the address to look up: for a return address, the byte before it, which is always part of the
  // call. What follows a call may be another line, or another function if the call never returns. On ARM the
  // lowest bit only says "Thumb".
  [[nodiscard]] constexpr RuntimeAddress instruction(bool has_thumb_bit = false) const {
    const RuntimeAddress after{has_thumb_bit ? address_.value & ~uint64_t{1} : address_.value};
    return returns_ && after.value != 0 ? after - 1 : address_;
  }

 private:
  constexpr FrameAddress(RuntimeAddress address, bool returns) : address_(address), returns_(returns) {}

  RuntimeAddress address_;
  bool returns_;
};

inline constexpr uint64_t kPageSize = 0x1000;
// Windows places every image at a multiple of this alignment.
inline constexpr uint64_t kImageAlignment = 0x10000;

}  // namespace symres
