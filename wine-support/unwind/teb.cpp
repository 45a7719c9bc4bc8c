#include "wine-support/unwind/teb.hpp"

#include <ranges>
#include "core/process/register_records.hpp"
#include "wine-support/unwind/layouts.hpp"

namespace symres::wine {
namespace {

std::vector<SystemCall> read_system_calls(Memory& memory, RuntimeAddress record, const Cpu& cpu) {
  constexpr size_t kMaxNesting = 4096;
  const layouts::SystemCallLayout& layout = layouts::system_call_of(cpu);
  const unsigned word = cpu.word_size;
  std::vector<SystemCall> calls;
  while (record.value != 0 && record.value % layouts::kSystemCallAlignment == 0 &&
         calls.size() < kMaxNesting) {
    const std::string bytes = memory.read(record, layout.previous + word);
    if (bytes.size() != layout.previous + word) break;
    calls.push_back({record, Registers(cpu, Bytes(bytes), layout.registers)});
    const RuntimeAddress previous{Bytes(bytes).integer(layout.previous, word)};
    if (previous <= record || previous - record > layouts::kUnixStackSize) break;
    record = previous;
  }
  return calls;
}

// Reads one CPU's TEB, which is recognised by its pointer to itself.
std::optional<Teb> read_one_teb(Memory& memory, RuntimeAddress address, const Cpu& cpu) {
  const layouts::TebLayout& layout = layouts::teb_of(cpu);
  const unsigned word = cpu.word_size;
  const auto field = [&](uint64_t offset) {
    return RuntimeAddress{memory.read_integer(address + offset, word).value_or(0)};
  };
  if (address.value == 0 || field(layout.self) != address) return std::nullopt;
  Teb teb{address, field(layout.thread_id).value, {field(layout.stack_allocation), field(layout.stack_base)}};
  for (const uint16_t candidate : layout.system_call) {
    std::vector<SystemCall> calls = read_system_calls(memory, field(candidate), cpu);
    // A coroutine's stack is not the one in the TEB, so a candidate that fails this test is still better than
    // none.
    const bool is_proven = std::ranges::any_of(
        calls, [&](const SystemCall& call) { return teb.stack.contains(call.registers.sp()); });
    if (is_proven || teb.system_calls.empty()) teb.system_calls = std::move(calls);
    if (is_proven) break;
  }
  if (const RuntimeAddress area = cpu == kX64 ? field(layouts::kWow64ContextSlot) : RuntimeAddress();
      area.value != 0)
    teb.wow64_registers =
        read_windows_context(Bytes(memory.read(area + layouts::kWow64ContextOffset, kContextSize)), kX86);
  return teb;
}

}  // namespace

std::vector<RuntimeRange> Teb::stacks() const {
  const RuntimeAddress slot{align_down(address.value, layouts::kThreadSlotSize)};
  std::vector<RuntimeRange> all = {stack, wow64_stack, RuntimeRange::of_size(slot, layouts::kThreadSlotSize)};
  if (!system_calls.empty()) {
    // The outermost record lies in the last page or so of the Unix stack.
    const RuntimeAddress top = system_calls.back().record + kPageSize;
    all.push_back({top - (layouts::kUnixStackSize - (4 * kPageSize)), top});
  }
  return all;
}

RuntimeAddress Teb::address_for(const Cpu& cpu) const {
  return cpu == kX86 && !wow64_stack.empty() ? address + layouts::kX86TebInSlot : address;
}

const Cpu& Teb::program_cpu() const {
  return address.value % layouts::kThreadSlotSize == 0 && wow64_stack.empty() ? kX64 : kX86;
}

std::optional<Teb> read_teb(Memory& memory, RuntimeAddress address) {
  auto x86_teb = read_one_teb(memory, address, kX86);
  auto x64_teb = read_one_teb(memory, x86_teb ? address - layouts::kX86TebInSlot : address, kX64);
  if (!x64_teb || (x86_teb && x64_teb->system_calls.empty())) return x86_teb;
  if (!x86_teb && x64_teb->wow64_registers)
    x86_teb = read_one_teb(memory, address + layouts::kX86TebInSlot, kX86);
  if (x86_teb) x64_teb->wow64_stack = x86_teb->stack;
  return x64_teb;
}

StackMemory find_stack_memory(Memory& memory, const Thread& thread) {
  const auto teb = thread.teb ? read_teb(memory, *thread.teb) : std::nullopt;
  if (!teb) return {};
  StackMemory wanted{.stacks = teb->stacks(),
                     .records = {RuntimeRange::of_size(teb->address, layouts::kTebSize)}};
  for (const SystemCall& call : teb->system_calls) {
    wanted.pointers.push_back(call.record);
    wanted.pointers.push_back(call.registers.sp());
  }
  if (teb->wow64_registers) {
    wanted.pointers.push_back(teb->wow64_registers->sp());
    // The CONTEXT lies just above the 64-bit stack.
    wanted.records.push_back(RuntimeRange::of_size(teb->stack.end, kPageSize));
    const Registers whole = thread.registers.value_or(Registers(kX64)).as(kX64);
    if (const RuntimeAddress gate{whole.get(Register::r14).value_or(0)}; teb->stack.contains(gate))
      wanted.pointers.push_back(gate);
  }
  return wanted;
}

bool TebFinder::read_slot(RuntimeAddress slot) {
  const auto [entry, added] = slots_.try_emplace(slot);
  if (added) entry->second = read_teb(memory_, slot + layouts::kX86TebInSlot);
  if (added && !entry->second) entry->second = read_teb(memory_, slot);
  return entry->second.has_value();
}

// Returns the offset of the TEB's link in Wine's list of live threads, or nothing if it is not in that list.
// The offset varies, but only a member of such a list has a word whose target points back at it.
std::optional<uint16_t> TebFinder::list_link_of(const Teb& teb) {
  const Cpu& cpu = teb.address.value % layouts::kThreadSlotSize == 0 ? kX64 : kX86;
  const unsigned word = cpu.word_size;
  const uint64_t first = layouts::teb_of(cpu).system_call.front();
  for (uint64_t offset = first; offset < first + layouts::kPrivateDataSize; offset += word) {
    const RuntimeAddress link = teb.address + offset;
    const uint64_t next = memory_.read_integer(link, word).value_or(0);
    if (next != 0 && memory_.read_integer({next + word}, word) == link.value)
      return static_cast<uint16_t>(offset);
  }
  return std::nullopt;
}

// Searches the mappings for TEBs. Their slots lie side by side, so the ends of a mapping nearly always show
// whether it holds any.
void TebFinder::search(bool thoroughly) {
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

// Wine hands out the slots of a block from the top down, and later blocks lie lower.
std::optional<ListedTeb> TebFinder::first(const Cpu& cpu) {
  while (true) {
    for (const auto& [slot, any] : slots_ | std::views::reverse) {
      const auto teb =
          any ? read_one_teb(memory_, slot + (cpu == kX86 ? layouts::kX86TebInSlot : 0), cpu) : std::nullopt;
      if (const auto link = teb ? list_link_of(*teb) : std::nullopt) return ListedTeb{teb->address, *link};
    }
    if (searches_ == 2) return std::nullopt;
    search(searches_++ != 0);
  }
}

std::optional<Teb> TebFinder::owner_of(RuntimeAddress stack_pointer) {
  while (true) {
    std::vector<const Teb*> owners;
    for (const auto& [slot, teb] : slots_) {
      if (teb && std::ranges::any_of(teb->stacks(),
                                     [&](RuntimeRange stack) { return stack.contains(stack_pointer); }))
        owners.push_back(&*teb);
    }
    // A thread that has ended leaves its TEB behind, and its stacks may be another's now.
    if (owners.size() > 1) std::erase_if(owners, [&](const Teb* teb) { return !list_link_of(*teb); });
    if (owners.size() == 1) return *owners.front();
    if (!owners.empty() || searches_ == 2) return std::nullopt;
    search(searches_++ != 0);
  }
}

}  // namespace symres::wine
