#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "core/cpu/cpu.hpp"
#include "core/model/unit_contents.hpp"
#include "core/x86/effects.hpp"

namespace symres::locations {

// Returns the module's bytes from an offset on.
using CodeReader = std::function<Bytes(ModuleOffset)>;

// Finds out how called functions return, and remembers it.
class Callees {
 public:
  Callees(const Cpu& cpu, CodeReader code) : cpu_(cpu), code_(std::move(code)) {}

  struct Return {
    bool never_happens = false;
    std::optional<int32_t> popped;  // The bytes of arguments that the function takes off the stack
  };
  Return of(ModuleOffset function);

  [[nodiscard]] const Cpu& cpu() const { return cpu_; }
  [[nodiscard]] Bytes code_at(ModuleOffset offset) const { return code_(offset); }

 private:
  [[nodiscard]] Return search(ModuleOffset function) const;

  const Cpu& cpu_;
  CodeReader code_;
  std::unordered_map<uint64_t, Return> known_;
};

// Holds the instructions of one function in address order, and the ways from each to the next.
class FlowGraph {
 public:
  struct Node {
    ModuleOffset start;
    x86::Effects effects;
    uint32_t next = kNoIndex;    // Absent if control does not fall through
    uint32_t target = kNoIndex;  // Of a direct jump within the function
    bool is_switch = false;      // It is an indirect jump that stays in the function
    bool is_jump_target = false;
    // It is the call that touches the pages of a large frame, and which changes no other register.
    bool is_stack_probe = false;

    [[nodiscard]] ModuleOffset end() const { return start + effects.instruction.size; }
    [[nodiscard]] bool is_call() const { return effects.instruction.flow == x86::Flow::call; }
  };

  FlowGraph(std::vector<OffsetRange> parts, ModuleOffset entry, Callees& callees);

  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  // Returns the function's first instruction, or kNoIndex if it has no code.
  [[nodiscard]] uint32_t entry() const { return entry_; }
  // Returns the instructions that only the exception dispatcher leads to.
  [[nodiscard]] std::span<const uint32_t> handlers() const { return handlers_; }
  // Returns whether a handler makes its own frame or frame pointer, and so does not start with the
  // function's.
  [[nodiscard]] bool is_funclet(uint32_t node) const;
  // Returns the first instruction that ends after `offset`, or the number of instructions.
  [[nodiscard]] uint32_t node_from(ModuleOffset offset) const;

  template <typename Visit>
  void for_each_successor(uint32_t node, Visit visit) const {
    if (nodes_[node].next != kNoIndex) visit(nodes_[node].next);
    if (nodes_[node].target != kNoIndex) visit(nodes_[node].target);
    if (nodes_[node].is_switch) std::ranges::for_each(cases_, visit);
  }

 private:
  [[nodiscard]] uint32_t node_at(ModuleOffset offset) const;
  void link(uint32_t index, Callees& callees);
  [[nodiscard]] bool is_stack_probe(uint32_t node) const;
  void find_unreferenced_blocks();

  const Cpu& cpu_;
  std::vector<Node> nodes_;
  uint32_t entry_ = kNoIndex;
  std::vector<uint32_t> cases_;  // Where any switch may lead
  std::vector<uint32_t> handlers_;
};

}  // namespace symres::locations
