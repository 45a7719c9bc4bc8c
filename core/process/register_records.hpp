#pragma once

#include "core/model/process.hpp"

// The records in which Linux and Windows keep a thread's registers.
namespace symres {

// A user_regs_struct, as ptrace and cores have it. `wide` is the record's width, which the code's need not
// be.
void read_linux_registers(Bytes record, bool wide, Thread& thread);
// The segment selector in a 32-bit record's fs.
uint32_t narrow_fs_selector(Bytes record);

// How much of a CONTEXT the integer registers take.
inline constexpr uint64_t kContextSize = 0x100;
std::span<const RegisterSlot> context_slots(bool wide);
// Nothing unless the record says that it is a CONTEXT of that width, with the control registers.
std::optional<Registers> read_windows_context(Bytes record, bool wide);

}  // namespace symres
