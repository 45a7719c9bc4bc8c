#include "wine-support/stacks/thread_block.hpp"

#include "core/process/register_records.hpp"
#include "wine-support/stacks/layouts.hpp"

namespace symres::wine {
namespace {

std::vector<SystemCall> read_system_calls(Process& process, RuntimeAddress record, bool wide) {
  constexpr size_t kMaxNesting = 4096;
  const layouts::SystemCallLayout& layout = wide ? layouts::kWideSystemCall : layouts::kNarrowSystemCall;
  const unsigned word = wide ? 8 : 4;
  std::vector<SystemCall> calls;
  while (record.value != 0 && record.value % layouts::kSystemCallAlignment == 0 &&
         calls.size() < kMaxNesting) {
    const std::string bytes = process.read(record, layout.previous + word);
    if (bytes.size() != layout.previous + word) break;
    calls.push_back({record, Registers(Bytes(bytes), layout.registers, wide)});
    const RuntimeAddress previous{Bytes(bytes).integer(layout.previous, word)};
    if (previous <= record || previous - record > layouts::kUnixStackSize) break;
    record = previous;
  }
  return calls;
}

// A block is known by its pointer to itself.
std::optional<ThreadBlock> read_block(Process& process, RuntimeAddress address, bool wide) {
  const layouts::ThreadBlockLayout& layout = wide ? layouts::kWideThreadBlock : layouts::kNarrowThreadBlock;
  const unsigned word = wide ? 8 : 4;
  const auto field = [&](uint64_t offset) {
    return RuntimeAddress{process.read_integer(address + offset, word).value_or(0)};
  };
  if (address.value == 0 || field(layout.self) != address) return std::nullopt;
  ThreadBlock block{
      address, field(layout.thread_id).value, {field(layout.stack_allocation), field(layout.stack_base)}};
  for (const uint16_t candidate : layout.system_call) {
    std::vector<SystemCall> calls = read_system_calls(process, field(candidate), wide);
    // A coroutine's stack is not the block's, so a candidate that fails this still beats none.
    const bool is_proven = std::ranges::any_of(
        calls, [&](const SystemCall& call) { return block.stack.contains(call.registers.sp()); });
    if (is_proven || block.system_calls.empty()) block.system_calls = std::move(calls);
    if (is_proven) break;
  }
  if (const RuntimeAddress cpu = wide ? field(layouts::kNarrowContextSlot) : RuntimeAddress(); cpu.value != 0)
    block.narrow_registers =
        read_windows_context(Bytes(process.read(cpu + layouts::kNarrowContextOffset, kContextSize)), false);
  return block;
}

}  // namespace

std::vector<RuntimeRange> ThreadBlock::stacks() const {
  const RuntimeAddress slot{align_down(address.value, layouts::kThreadSlotSize)};
  std::vector<RuntimeRange> all = {stack, narrow_stack,
                                   RuntimeRange::of_size(slot, layouts::kThreadSlotSize)};
  if (!system_calls.empty()) {
    // The outermost record lies in the last page or so of the Unix stack.
    const RuntimeAddress top = system_calls.back().record + kPageSize;
    all.push_back({top - (layouts::kUnixStackSize - (4 * kPageSize)), top});
  }
  return all;
}

std::optional<ThreadBlock> read_thread_block(Process& process, RuntimeAddress address) {
  auto narrow = read_block(process, address, false);
  auto wide = read_block(process, narrow ? address - layouts::kNarrowBlockInSlot : address, true);
  if (!wide || (narrow && wide->system_calls.empty())) return narrow;
  if (!narrow && wide->narrow_registers)
    narrow = read_block(process, address + layouts::kNarrowBlockInSlot, false);
  if (narrow) wide->narrow_stack = narrow->stack;
  return wide;
}

StackMemory find_stack_memory(Process& process, const Thread& thread) {
  const auto block = thread.thread_block ? read_thread_block(process, *thread.thread_block) : std::nullopt;
  if (!block) return {};
  StackMemory memory{.stacks = block->stacks(),
                     .records = {RuntimeRange::of_size(block->address, layouts::kThreadBlockSize)}};
  for (const SystemCall& call : block->system_calls) {
    memory.pointers.push_back(call.record);
    memory.pointers.push_back(call.registers.sp());
  }
  if (block->narrow_registers) {
    memory.pointers.push_back(block->narrow_registers->sp());
    // The CONTEXT lies just above the 64-bit stack.
    memory.records.push_back(RuntimeRange::of_size(block->stack.end, kPageSize));
    Registers whole = thread.registers.value_or(Registers());
    whole.set_wide(true);
    if (const RuntimeAddress gate{whole.get(Register::r14).value_or(0)}; block->stack.contains(gate))
      memory.pointers.push_back(gate);
  }
  return memory;
}

bool ThreadBlocks::read_slot(RuntimeAddress slot) {
  const auto [entry, added] = slots_.try_emplace(slot);
  if (added) entry->second = read_thread_block(process_, slot + layouts::kNarrowBlockInSlot);
  if (added && !entry->second) entry->second = read_thread_block(process_, slot);
  return entry->second.has_value();
}

// Wine links the blocks of live threads into a list. Its place in the block varies, but only a member of
// such a list has a word whose target points back at it.
bool ThreadBlocks::is_listed(const ThreadBlock& block) {
  const unsigned word = block.address.value % layouts::kThreadSlotSize == 0 ? 8 : 4;
  const uint64_t first =
      (word == 8 ? layouts::kWideThreadBlock : layouts::kNarrowThreadBlock).system_call.front();
  for (uint64_t offset = first; offset < first + layouts::kPrivateDataSize; offset += word) {
    const RuntimeAddress link = block.address + offset;
    const uint64_t next = process_.read_integer(link, word).value_or(0);
    if (next != 0 && process_.read_integer({next + word}, word) == link.value) return true;
  }
  return false;
}

// Slots lie side by side, so the ends of a mapping nearly always show whether it holds any.
void ThreadBlocks::search(bool thoroughly) {
  constexpr uint64_t kSlot = layouts::kThreadSlotSize;
  constexpr uint64_t kLargestSearched = uint64_t{64} << 20;
  for (const Mapping& mapping : mappings_) {
    const RuntimeAddress begin{align_up(mapping.range.begin.value, kSlot)};
    const RuntimeAddress end = mapping.range.end;
    if (!mapping.path.empty() || !mapping.readable || RuntimeRange{begin, end}.size() < kSlot) continue;
    const RuntimeAddress last{align_down(end.value, kSlot) - kSlot};
    if (!thoroughly && !read_slot(begin) && !read_slot(last) && (last == begin || !read_slot(last - kSlot)))
      continue;
    for (RuntimeAddress slot = begin; slot <= last && slot - begin < kLargestSearched; slot = slot + kSlot)
      read_slot(slot);
  }
}

std::optional<ThreadBlock> ThreadBlocks::owner_of(RuntimeAddress stack_pointer) {
  while (true) {
    std::vector<const ThreadBlock*> owners;
    for (const auto& [slot, block] : slots_) {
      if (block && std::ranges::any_of(block->stacks(),
                                       [&](RuntimeRange stack) { return stack.contains(stack_pointer); }))
        owners.push_back(&*block);
    }
    // A thread that has ended leaves its block behind, and its stacks may be another's now.
    if (owners.size() > 1)
      std::erase_if(owners, [&](const ThreadBlock* block) { return !is_listed(*block); });
    if (owners.size() == 1) return *owners.front();
    if (!owners.empty() || searches_ == 2) return std::nullopt;
    search(searches_++ != 0);
  }
}

}  // namespace symres::wine
