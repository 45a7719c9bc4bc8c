#pragma once

#include <map>

#include "core/process/live_process.hpp"

namespace symres::wine {

// Where Windows code called into Unix code.
struct SystemCall {
  RuntimeAddress record;  // On the Unix stack, just above the frames of the call
  Registers registers;    // Stale once the call has returned
};

// What a thread's environment teb (TEB) says about its stacks.
struct Teb {
  RuntimeAddress address;
  uint64_t windows_id = 0;
  RuntimeRange stack;
  std::vector<SystemCall> system_calls;  // The innermost first; callbacks nest them
  // Of a 32-bit thread in a 64-bit process: its other stack, and its registers as it last left 32-bit code.
  RuntimeRange wow64_stack;
  std::optional<Registers> wow64_registers;

  [[nodiscard]] std::vector<RuntimeRange> stacks() const;
};

// Nothing unless a teb is there. For a thread with two, either address gives the 64-bit one.
std::optional<Teb> read_teb(Memory& memory, RuntimeAddress address);

// What to copy of a live thread while it is stopped.
StackMemory find_stack_memory(Memory& memory, const Thread& thread);

// Finds the tebs of threads whose source does not record where they are.
class TebFinder {
 public:
  TebFinder(Memory& memory, std::span<const Mapping> mappings) : memory_(memory), mappings_(mappings) {}

  // Nothing if no teb, or more than one, has a stack that holds `stack_pointer`.
  std::optional<Teb> owner_of(RuntimeAddress stack_pointer);

 private:
  bool is_listed(const Teb& teb);
  bool read_slot(RuntimeAddress slot);
  void search(bool thoroughly);

  Memory& memory_;
  std::span<const Mapping> mappings_;
  std::map<RuntimeAddress, std::optional<Teb>> slots_;
  int searches_ = 0;
};

}  // namespace symres::wine
