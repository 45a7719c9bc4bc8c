#include "core/model/registers.hpp"

namespace symres {
namespace {

constexpr std::array kNarrowOrder = {Register::ax, Register::cx, Register::dx, Register::bx, Register::sp,
                                     Register::bp, Register::si, Register::di, Register::pc};

}  // namespace

std::optional<Register> register_numbered(uint64_t dwarf_number, bool wide) {
  if (dwarf_number >= (wide ? kRegisterCount : kNarrowOrder.size())) return std::nullopt;
  return wide ? static_cast<Register>(dwarf_number) : kNarrowOrder[dwarf_number];
}

unsigned dwarf_number_of(Register name, bool wide) {
  if (wide) return static_cast<unsigned>(name);
  return static_cast<unsigned>(std::ranges::find(kNarrowOrder, name) - kNarrowOrder.begin());
}

std::string_view name_of(Register name, bool wide) {
  constexpr std::array<std::string_view, kRegisterCount> kWide = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi",
                                                                  "rbp", "rsp", "r8",  "r9",  "r10", "r11",
                                                                  "r12", "r13", "r14", "r15", "rip"};
  constexpr std::array<std::string_view, kRegisterCount> kNarrow = {
      "eax", "edx", "ecx", "ebx", "esi", "edi", "ebp", "esp", "", "", "", "", "", "", "", "", "eip"};
  return (wide ? kWide : kNarrow)[static_cast<size_t>(name)];
}

Registers::Registers(Bytes record, std::span<const RegisterSlot> slots, bool wide) : wide_(wide) {
  for (const auto [name, offset] : slots) {
    if (record.holds(offset, word_size())) set(name, record.integer(offset, word_size()));
  }
}

std::optional<Register> register_named(std::string_view name) {
  for (unsigned i = 0; i < kRegisterCount && !name.empty(); ++i) {
    const auto candidate = static_cast<Register>(i);
    if (name == name_of(candidate, true) || name == name_of(candidate, false)) return candidate;
  }
  return std::nullopt;
}

}  // namespace symres
