#include "core/pdb/registers.hpp"

#include <llvm/DebugInfo/CodeView/CodeView.h>

#include <array>

#include "core/cpu/x86.hpp"

namespace symres::pdb {
namespace {

using Id = llvm::codeview::RegisterId;

// LLVM has no names for these ids.
constexpr Id kFirstFloatOfXmm0{162};
constexpr Id kLowHalfOfXmm0{194};
constexpr Id kFirstFloatOfXmm8{260};
constexpr Id kLowHalfOfXmm8{292};

// Describes registers that have consecutive ids, and consecutive numbers in instructions.
struct RegisterRun {
  Id first;
  uint8_t count;
  uint8_t first_encoding;
  uint8_t width;
  bool is_vector = false;
};

constexpr auto kRegisterRuns = std::to_array<RegisterRun>({
    {Id::AL, 4, 0, 1},
    {Id::AH, 4, 0, 1},
    {Id::AX, 8, 0, 2},
    {Id::EAX, 8, 0, 4},
    {Id::SIL, 2, 6, 1},
    {Id::BPL, 1, 5, 1},
    {Id::RAX, 1, 0, 8},
    {Id::RBX, 1, 3, 8},
    {Id::RCX, 2, 1, 8},
    {Id::RSI, 2, 6, 8},
    {Id::RBP, 1, 5, 8},
    {Id::RSP, 1, 4, 8},
    {Id::R8, 8, 8, 8},
    {Id::R8B, 8, 8, 1},
    {Id::R8W, 8, 8, 2},
    {Id::R8D, 8, 8, 4},
    {Id::XMM0, 8, 0, 16, true},
    {Id::XMM8, 8, 8, 16, true},
    {kLowHalfOfXmm0, 8, 0, 8, true},
    {kLowHalfOfXmm8, 8, 8, 8, true},
    // DWARF has no number for the upper half of these.
    {Id::AMD64_YMM0, 16, 0, 16, true},
});

std::optional<RegisterPart> vector_part(unsigned encoding, uint8_t width, const Cpu& cpu) {
  if (encoding >= cpu.vectors.count) return std::nullopt;
  return RegisterPart{static_cast<uint8_t>(cpu.vectors.first_dwarf_number + encoding), width, false, true};
}

}  // namespace

std::optional<RegisterPart> register_part(uint16_t codeview_id, const Cpu& cpu) {
  // Each of a vector register's four floats has an id, and only the first can be read.
  for (const auto& [first, first_encoding] :
       {std::pair(kFirstFloatOfXmm0, 0U), std::pair(kFirstFloatOfXmm8, 8U)}) {
    const unsigned lane = codeview_id - static_cast<unsigned>(first);
    if (lane < 32 && lane % 4 == 0) return vector_part(first_encoding + (lane / 4), 4, cpu);
  }
  for (const RegisterRun& run : kRegisterRuns) {
    const unsigned position = codeview_id - static_cast<unsigned>(run.first);
    if (position >= run.count) continue;
    const unsigned encoding = run.first_encoding + position;
    if (run.is_vector) return vector_part(encoding, run.width, cpu);
    if (run.width > cpu.word_size || (cpu == kX86 && encoding >= 8)) return std::nullopt;
    return RegisterPart{static_cast<uint8_t>(cpu.dwarf_number_of(x86_register(encoding))), run.width,
                        run.first == Id::AH};
  }
  return std::nullopt;
}

}  // namespace symres::pdb
