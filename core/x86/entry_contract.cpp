#include "core/x86/entry_contract.hpp"

#include <deque>
#include <set>

#include "core/x86/effects.hpp"

namespace symres::x86 {
namespace {

// DWARF numbers eax, ecx and edx from zero.
constexpr uint64_t kScratchRegisters = 0b111;
constexpr size_t kMostInstructions = 4000;
constexpr uint64_t kLongestInstruction = 15;

// Describes a place to go on from.
struct EntryPath {
  uint64_t address = 0;
  uint64_t unwritten = kScratchRegisters;
  bool is_in_prologue = true;
};

// Returns the registers whose values an instruction needs. A prologue pushes any register to make room.
uint64_t needed_by(const Effects& effects, Bytes code, const EntryPath& path) {
  // `or eax, -1` and `and eax, 0` are short ways to load those constants.
  const unsigned operation = code.u8(0) == 0x83 ? code.u16(1) & ~7U : 0;
  if (operation == 0xffc8 || operation == 0x00e0) return 0;
  const bool makes_room =
      path.is_in_prologue && effects.operation == Operation::push && effects.source != kNoRegister;
  return makes_room || effects.instruction.padding ? 0 : effects.read & path.unwritten;
}

std::optional<uint64_t> target_of_jump(const Effects& effects, const std::string& code,
                                       const ReadCode& read) {
  if (!code.starts_with("\xff\x25")) return effects.instruction.target;
  const std::string pointer = read(Bytes(code).u32(2), 4);
  return pointer.size() == 4 ? std::optional<uint64_t>(Bytes(pointer).u32(0)) : std::nullopt;
}

}  // namespace

EntryContract examine_entry(uint64_t entry, const ReadCode& read) {
  EntryContract contract;
  uint64_t needed = 0;
  std::set<std::pair<uint64_t, uint64_t>> seen;
  // The search is breadth first: after a call that never returns lies another function, whose return must not
  // be the first to be found.
  for (std::deque<EntryPath> paths = {{entry}}; !paths.empty() && seen.size() < kMostInstructions;
       paths.pop_front()) {
    EntryPath path = paths.front();
    if ((contract.popped && path.unwritten == 0) || !seen.emplace(path.address, path.unwritten).second)
      continue;
    const std::string code = read(path.address, kLongestInstruction);
    const auto effects = decode_effects(Bytes(code), path.address, Machine::x86);
    if (!effects) continue;
    const Flow flow = effects->instruction.flow;
    needed |= needed_by(*effects, Bytes(code), path);
    path.unwritten &= flow == Flow::call ? 0 : ~effects->written;
    path.is_in_prologue &= (effects->written & kScratchRegisters) == 0 && flow != Flow::call;
    if (flow == Flow::ret && !contract.popped) contract.popped = effects->immediate;
    if (flow == Flow::jump || flow == Flow::conditional_jump) {
      if (const auto target = target_of_jump(*effects, code, read))
        paths.push_back({*target, path.unwritten, path.is_in_prologue});
    }
    path.address += effects->instruction.size;
    if (flow == Flow::next || flow == Flow::call || flow == Flow::conditional_jump) paths.push_back(path);
  }
  contract.reads_eax = (needed & 1) != 0;
  contract.reads_ecx = (needed & 2) != 0;
  contract.reads_edx = (needed & 4) != 0;
  return contract;
}

}  // namespace symres::x86
