#include "core/x86/function_extent.hpp"

#include <map>
#include <set>
#include <vector>

#include "core/x86/decoder.hpp"

namespace symres::x86 {
namespace {

constexpr uint64_t kLongestProof = uint64_t{64} << 10;
constexpr uint64_t kFunctionAlignment = 16;

class FlowGraph {
 public:
  FlowGraph(Bytes code, uint64_t address, Machine machine)
      : code_(code), address_(address), machine_(machine) {}

  // Returns the proven length. A plain jump can be a call to the next function, so it proves nothing. Code
  // after a break in the flow counts only if a conditional jump leads there.
  uint64_t proven_length() {
    explore();
    uint64_t proven = 0;
    uint64_t at = 0;
    while (reached_.contains(at)) {
      const Instruction& instruction = reached_.at(at);
      const bool continues = falls_through(at, instruction);
      at += instruction.size;
      if (continues) continue;
      // Data, too, can decode for a while; it seldom ends in a return, a jump or a call.
      proven = at;
      while (!branch_targets_.contains(at)) {
        const auto filler = decode_at(at);
        if (!filler || !filler->padding) return proven;
        at += filler->size;
      }
    }
    return proven;
  }

 private:
  [[nodiscard]] std::optional<Instruction> decode_at(uint64_t at) const {
    if (!code_.holds(at, 1) || (code_.holds(at, 2) && code_.u16(at) == 0)) return std::nullopt;
    // Wine's system call thunks jump over a `ret` that hooking libraries expect to find.
    if (code_.slice(at).starts_with("\xeb\x01\xc3")) return Instruction{.size = 3};
    return decode(code_.slice(at), address_ + at, machine_);
  }

  [[nodiscard]] bool falls_through(uint64_t at, const Instruction& instruction) const {
    if (instruction.flow == Flow::next || instruction.flow == Flow::conditional_jump) return true;
    return instruction.flow == Flow::call && !may_start_function(at + instruction.size);
  }

  // After a call that never returns, the next function can follow at once.
  [[nodiscard]] bool may_start_function(uint64_t at) const {
    const auto next = decode_at(at);
    const Bytes code = code_.slice(at);
    if (!next || next->padding || next->flow == Flow::trap) return true;
    if (code.starts_with("\x83\xc4")) return false;  // add esp, n
    const bool prologue =
        code.starts_with("\x55\x8b\xec") || code.starts_with("\x55\x89\xe5") || code.starts_with("\x8b\xff");
    return prologue || (address_ + at) % kFunctionAlignment == 0;
  }

  void explore() {
    std::vector<uint64_t> pending = {0};
    while (!pending.empty()) {
      const uint64_t at = pending.back();
      pending.pop_back();
      const auto instruction = reached_.contains(at) ? std::nullopt : decode_at(at);
      if (!instruction) continue;
      reached_.emplace(at, *instruction);
      if (falls_through(at, *instruction)) pending.push_back(at + instruction->size);
      if (!instruction->target || instruction->flow == Flow::call) continue;
      const uint64_t target = *instruction->target - address_;
      pending.push_back(target);
      if (instruction->flow == Flow::conditional_jump) branch_targets_.insert(target);
    }
  }

  Bytes code_;
  uint64_t address_;
  Machine machine_;
  std::map<uint64_t, Instruction> reached_;
  std::set<uint64_t> branch_targets_;
};

}  // namespace

uint64_t proven_length(Bytes code, uint64_t address, Machine machine) {
  return FlowGraph(code.slice(0, kLongestProof), address, machine).proven_length();
}

}  // namespace symres::x86
