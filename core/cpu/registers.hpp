#pragma once

#include <array>
#include <bitset>

#include "core/cpu/cpu.hpp"
#include "core/model/address.hpp"

namespace symres {

// Says where a record keeps one register.
struct RegisterSlot {
  Register name;
  uint16_t offset;
};

// Holds what is known of the registers in one frame, and which CPU runs the frame's code.
class Registers {
 public:
  explicit Registers(const Cpu& cpu) : cpu_(&cpu) {}
  // Reads the registers whose slots lie inside `record`.
  Registers(const Cpu& cpu, Bytes record, std::span<const RegisterSlot> slots);

  [[nodiscard]] const Cpu& cpu() const { return *cpu_; }
  // Returns the same values as another CPU of the family sees them. No bits are lost by this.
  [[nodiscard]] Registers as(const Cpu& cpu) const {
    Registers other = *this;
    other.cpu_ = &cpu;
    return other;
  }

  [[nodiscard]] std::optional<uint64_t> get(Register name) const {
    const auto index = static_cast<size_t>(name);
    return known_[index] ? std::optional(cpu_->wrap(values_[index])) : std::nullopt;
  }
  // Returns the register that has this DWARF number, if it is an integer register and is known.
  [[nodiscard]] std::optional<uint64_t> get_numbered(uint64_t dwarf_number) const {
    const auto name = cpu_->register_numbered(dwarf_number);
    return name ? get(*name) : std::nullopt;
  }
  void set(Register name, std::optional<uint64_t> value) {
    values_[static_cast<size_t>(name)] = value.value_or(0);
    known_[static_cast<size_t>(name)] = value.has_value();
  }

  [[nodiscard]] bool has_pc_and_sp() const { return get(Register::pc) && get(Register::sp); }
  [[nodiscard]] RuntimeAddress pc() const { return {get(Register::pc).value_or(0)}; }
  [[nodiscard]] RuntimeAddress sp() const { return {get(Register::sp).value_or(0)}; }

 private:
  std::array<uint64_t, kRegisterCount> values_ = {};
  std::bitset<kRegisterCount> known_;
  const Cpu* cpu_;
};

}  // namespace symres
