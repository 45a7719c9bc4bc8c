#include "core/process/register_records.hpp"

namespace symres {
namespace {

using enum Register;

constexpr auto kLinuxWide = std::to_array<RegisterSlot>({{r15, 0},
                                                         {r14, 8},
                                                         {r13, 16},
                                                         {r12, 24},
                                                         {bp, 32},
                                                         {bx, 40},
                                                         {r11, 48},
                                                         {r10, 56},
                                                         {r9, 64},
                                                         {r8, 72},
                                                         {ax, 80},
                                                         {cx, 88},
                                                         {dx, 96},
                                                         {si, 104},
                                                         {di, 112},
                                                         {pc, 128},
                                                         {sp, 152}});
constexpr auto kLinuxNarrow = std::to_array<RegisterSlot>(
    {{bx, 0}, {cx, 4}, {dx, 8}, {si, 12}, {di, 16}, {bp, 20}, {ax, 24}, {pc, 48}, {sp, 60}});

constexpr auto kContextWide = std::to_array<RegisterSlot>({{ax, 0x78},
                                                           {cx, 0x80},
                                                           {dx, 0x88},
                                                           {bx, 0x90},
                                                           {sp, 0x98},
                                                           {bp, 0xa0},
                                                           {si, 0xa8},
                                                           {di, 0xb0},
                                                           {r8, 0xb8},
                                                           {r9, 0xc0},
                                                           {r10, 0xc8},
                                                           {r11, 0xd0},
                                                           {r12, 0xd8},
                                                           {r13, 0xe0},
                                                           {r14, 0xe8},
                                                           {r15, 0xf0},
                                                           {pc, 0xf8}});
constexpr auto kContextNarrow = std::to_array<RegisterSlot>({{di, 0x9c},
                                                             {si, 0xa0},
                                                             {bx, 0xa4},
                                                             {dx, 0xa8},
                                                             {cx, 0xac},
                                                             {ax, 0xb0},
                                                             {bp, 0xb4},
                                                             {pc, 0xb8},
                                                             {sp, 0xc4}});

}  // namespace

void read_linux_registers(Bytes record, bool wide, Thread& thread) {
  constexpr uint64_t kCodeSegment = 136;
  constexpr uint64_t kFsBase = 168;
  constexpr uint64_t kGsBase = 176;
  Registers registers = wide ? Registers(record, kLinuxWide, true) : Registers(record, kLinuxNarrow, false);
  if (!registers.place_a_frame()) return;
  if (wide) {
    const bool narrow_code = record.u16(kCodeSegment) == kNarrowCodeSegment;
    registers.set_wide(!narrow_code);
    // In a 32-bit process, gs is the C library's.
    const uint64_t base = record.u64(narrow_code ? kFsBase : kGsBase);
    if (base != 0) thread.thread_block = {base};
  }
  thread.registers = registers;
}

uint32_t narrow_fs_selector(Bytes record) { return record.u16(36); }

std::span<const RegisterSlot> context_slots(bool wide) {
  return wide ? std::span<const RegisterSlot>(kContextWide) : kContextNarrow;
}

std::optional<Registers> read_windows_context(Bytes record, bool wide) {
  constexpr uint32_t kMachineAndControl = 0x00ff0001;
  const uint32_t flags = record.u32(wide ? 0x30 : 0);
  if ((flags & kMachineAndControl) != (wide ? 0x100001U : 0x10001U)) return std::nullopt;
  Registers registers(record, context_slots(wide), wide);
  if (wide && record.u16(0x38) == kNarrowCodeSegment) registers.set_wide(false);
  return registers.place_a_frame() ? std::optional(registers) : std::nullopt;
}

}  // namespace symres
