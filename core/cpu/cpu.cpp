#include "core/cpu/cpu.hpp"

#include <algorithm>
#include <array>

namespace symres {

std::span<const Cpu* const> all_cpus() {
  static constexpr std::array kCpus = {&kX64, &kX86};
  return kCpus;
}

const Cpu* cpu_of(Machine machine) {
  const auto found = std::ranges::find(all_cpus(), machine, &Cpu::machine);
  return found == all_cpus().end() ? nullptr : *found;
}

std::optional<Register> register_named(std::string_view name) {
  for (const Cpu* cpu : all_cpus()) {
    if (const auto id = cpu->register_named(name)) return id;
  }
  return std::nullopt;
}

std::optional<Register> Cpu::register_named(std::string_view name) const {
  const auto found = std::ranges::find(registers, name, &CpuRegister::name);
  return found == registers.end() ? std::nullopt : std::optional(found->id);
}

unsigned Cpu::dwarf_number_of(Register id) const {
  return static_cast<unsigned>(std::ranges::find(registers, id, &CpuRegister::id) - registers.begin());
}

bool Cpu::preserves(Register id, CallingConvention convention) const {
  const CpuRegister& described = registers[dwarf_number_of(id)];
  return convention == CallingConvention::windows ? described.is_preserved_by_windows
                                                  : described.is_preserved_by_system_v;
}

}  // namespace symres
