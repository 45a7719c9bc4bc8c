#pragma once

#include <map>

#include "core/process/live_process.hpp"

namespace symres::wine {

// Where Windows code called into Unix code.
struct SystemCall {
  RuntimeAddress record;  // On the Unix stack, just above the frames of the call
  Registers registers;    // Stale once the call has returned
};

// What a thread's environment block (TEB) says about its stacks.
struct ThreadBlock {
  RuntimeAddress address;
  uint64_t windows_id = 0;
  RuntimeRange stack;
  std::vector<SystemCall> system_calls;  // The innermost first; callbacks nest them
  // Of a 32-bit thread in a 64-bit process: its other stack, and its registers as it last left 32-bit code.
  RuntimeRange narrow_stack;
  std::optional<Registers> narrow_registers;

  [[nodiscard]] std::vector<RuntimeRange> stacks() const;
};

// Nothing unless a block is there. For a thread with two, either address gives the 64-bit one.
std::optional<ThreadBlock> read_thread_block(Process& process, RuntimeAddress address);

// What to copy of a live thread while it is stopped.
StackMemory find_stack_memory(Process& process, const Thread& thread);

// Finds the blocks of threads whose source does not record where they are.
class ThreadBlocks {
 public:
  ThreadBlocks(Process& process, std::span<const Mapping> mappings)
      : process_(process), mappings_(mappings) {}

  // Nothing if no block, or more than one, has a stack that holds `stack_pointer`.
  std::optional<ThreadBlock> owner_of(RuntimeAddress stack_pointer);

 private:
  bool is_listed(const ThreadBlock& block);
  bool read_slot(RuntimeAddress slot);
  void search(bool thoroughly);

  Process& process_;
  std::span<const Mapping> mappings_;
  std::map<RuntimeAddress, std::optional<ThreadBlock>> slots_;
  int searches_ = 0;
};

}  // namespace symres::wine
