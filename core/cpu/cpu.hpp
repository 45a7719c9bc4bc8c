#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/cpu/code_heuristics.hpp"
#include "core/model/image.hpp"

namespace symres {

enum class CallingConvention : uint8_t { system_v, windows };

// Returns whether Windows passes and returns a plain structure of this size in integer registers.
constexpr bool fits_registers(uint64_t size) { return size == 1 || size == 2 || size == 4 || size == 8; }

// Describes one integer register of a CPU.
struct CpuRegister {
  Register id;
  std::string_view name;
  bool is_preserved_by_system_v = false;
  bool is_preserved_by_windows = false;
};

// Describes a CPU's vector registers. No stack walk needs them, but a debugger must know which survive a
// call.
struct VectorRegisters {
  unsigned first_dwarf_number = 0;
  unsigned count = 0;
  unsigned first_preserved_by_windows = 0;
};

// Describes a CPU whose stacks symres can walk. Each CPU has exactly one descriptor.
struct Cpu {
  Machine machine;
  unsigned word_size;
  // The integer registers, indexed by their DWARF numbers.
  std::span<const CpuRegister> registers;
  VectorRegisters vectors;
  // The DWARF column whose rule gives the caller's program counter.
  unsigned return_column;
  Register frame_pointer;
  // Whether Windows code for this CPU can be expected to chain its frame pointers.
  bool has_frame_chain_on_windows;
  const CodeHeuristics& heuristics;

  // Returns the register that has this DWARF number, or nothing if it is not an integer register.
  [[nodiscard]] std::optional<Register> register_numbered(uint64_t dwarf_number) const {
    return dwarf_number < registers.size() ? std::optional(registers[dwarf_number].id) : std::nullopt;
  }
  // Returns the register that has this lower-case name.
  [[nodiscard]] std::optional<Register> register_named(std::string_view name) const;
  // Returns the DWARF number of a register, which must be one of this CPU's.
  [[nodiscard]] unsigned dwarf_number_of(Register id) const;
  [[nodiscard]] std::string_view name_of(Register id) const { return registers[dwarf_number_of(id)].name; }
  // Whether a function must return with the register as its caller left it.
  [[nodiscard]] bool preserves(Register id, CallingConvention convention) const;
  // Cuts a value to the CPU's word size.
  [[nodiscard]] uint64_t wrap(uint64_t value) const { return word_size == 8 ? value : value & UINT32_MAX; }

  bool operator==(const Cpu& other) const { return this == &other; }
};

extern const Cpu kX86;
extern const Cpu kX64;

// Returns every CPU, the wider of a family first.
std::span<const Cpu* const> all_cpus();
// Returns the machine's CPU, or null if symres cannot walk its stacks.
const Cpu* cpu_of(Machine machine);
inline const Cpu* cpu_of(const Image& image) { return cpu_of(image.architecture().machine); }
// Returns the register that has this lower-case name on any CPU.
std::optional<Register> register_named(std::string_view name);

}  // namespace symres
