#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <span>

#include "core/base/bytes.hpp"
#include "core/model/address.hpp"

namespace symres {

// The integer registers of x86 and x86-64, in the order of x86-64's DWARF numbers.
enum class Register : uint8_t { ax, dx, cx, bx, si, di, bp, sp, r8, r9, r10, r11, r12, r13, r14, r15, pc };
inline constexpr unsigned kRegisterCount = 17;

// Nothing for the vector registers and others that no stack walk needs.
std::optional<Register> register_numbered(uint64_t dwarf_number, bool wide);
unsigned dwarf_number_of(Register name, bool wide);
// "rax" or "eax"; empty if there is none of that width.
std::string_view name_of(Register name, bool wide);
// Returns the register that has this lower-case name at either width.
std::optional<Register> register_named(std::string_view name);

// Where a record keeps one register.
struct RegisterSlot {
  Register name;
  uint16_t offset;
};

// What is known of the registers in one frame. `wide` tells 64-bit code from 32-bit.
class Registers {
 public:
  explicit Registers(bool wide = true) : wide_(wide) {}
  // Those whose slots lie inside `record`.
  Registers(Bytes record, std::span<const RegisterSlot> slots, bool wide);

  [[nodiscard]] bool is_wide() const { return wide_; }
  void set_wide(bool wide) { wide_ = wide; }
  [[nodiscard]] unsigned word_size() const { return wide_ ? 8 : 4; }
  [[nodiscard]] uint64_t wrap(uint64_t value) const { return wide_ ? value : value & UINT32_MAX; }

  [[nodiscard]] std::optional<uint64_t> get(Register name) const {
    const auto index = static_cast<size_t>(name);
    return known_[index] ? std::optional(wrap(values_[index])) : std::nullopt;
  }
  void set(Register name, std::optional<uint64_t> value) {
    values_[static_cast<size_t>(name)] = value.value_or(0);
    known_[static_cast<size_t>(name)] = value.has_value();
  }

  // A frame has at least these two.
  [[nodiscard]] bool place_a_frame() const { return get(Register::pc) && get(Register::sp); }
  [[nodiscard]] RuntimeAddress pc() const { return {get(Register::pc).value_or(0)}; }
  [[nodiscard]] RuntimeAddress sp() const { return {get(Register::sp).value_or(0)}; }

 private:
  std::array<uint64_t, kRegisterCount> values_ = {};
  std::bitset<kRegisterCount> known_;
  bool wide_;
};

// Linux's code segments. A 64-bit process can run code of either width.
inline constexpr uint16_t kNarrowCodeSegment = 0x23;
inline constexpr uint16_t kWideCodeSegment = 0x33;

}  // namespace symres
