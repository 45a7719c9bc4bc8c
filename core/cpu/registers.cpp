#include "core/cpu/registers.hpp"

namespace symres {

Registers::Registers(const Cpu& cpu, Bytes record, std::span<const RegisterSlot> slots) : cpu_(&cpu) {
  for (const auto [name, offset] : slots) {
    if (record.holds(offset, cpu.word_size)) set(name, record.integer(offset, cpu.word_size));
  }
}

}  // namespace symres
