#pragma once

#include <map>

#include "core/process/live_process.hpp"

namespace symres::wine {

// Describes a call from Windows code into Unix code.
struct SystemCall {
  RuntimeAddress record;  // On the Unix stack, just above the frames of the call
  Registers registers;    // Stale once the call has returned
};

// Holds what a thread environment block (TEB) says about the thread's stacks.
struct Teb {
  RuntimeAddress address;
  uint64_t windows_id = 0;
  RuntimeRange stack;
  std::vector<SystemCall> system_calls;  // The innermost first; callbacks nest them
  // A 32-bit thread in a 64-bit process also has a 32-bit stack, and the registers with which it last left
  // 32-bit code.
  RuntimeRange wow64_stack;
  std::optional<Registers> wow64_registers;

  [[nodiscard]] std::vector<RuntimeRange> stacks() const;
  // Returns the TEB that a CPU's code uses. Under WoW64 a thread has one for each.
  [[nodiscard]] RuntimeAddress address_for(const Cpu& cpu) const;
  // Returns the CPU of the thread's program.
  [[nodiscard]] const Cpu& program_cpu() const;
};

// Reads the TEB at `address`, or returns nothing if none is there. For a thread with two TEBs, either address
// gives the 64-bit one.
std::optional<Teb> read_teb(Memory& memory, RuntimeAddress address);

// Returns the memory to copy from a live thread while it is stopped.
StackMemory find_stack_memory(Memory& memory, const Thread& thread);

// Names a member of Wine's circular list of the TEBs of live threads.
struct ListedTeb {
  RuntimeAddress address;
  uint16_t link = 0;  // The offset, in each TEB, of the pointer to the next one's link
};

// Finds the TEBs of threads whose source does not record where they are.
class TebFinder {
 public:
  TebFinder(Memory& memory, std::span<const Mapping> mappings) : memory_(memory), mappings_(mappings) {}

  // Returns the TEB whose stack holds `stack_pointer`, or nothing if there is none or more than one.
  std::optional<Teb> owner_of(RuntimeAddress stack_pointer);
  // Returns the TEB of the process's first thread, or if that has ended, of another that is alive.
  std::optional<ListedTeb> first(const Cpu& cpu);

 private:
  std::optional<uint16_t> list_link_of(const Teb& teb);
  bool read_slot(RuntimeAddress slot);
  void search(bool thoroughly);

  Memory& memory_;
  std::span<const Mapping> mappings_;
  std::map<RuntimeAddress, std::optional<Teb>> slots_;
  int searches_ = 0;
};

}  // namespace symres::wine
