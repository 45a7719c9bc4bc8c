#pragma once

#include "core/locations/claims.hpp"
#include "core/locations/frame_registers.hpp"

namespace symres::locations {

// Works out at which instructions a stack slot really holds the variable that is claimed to be in it.
class StackSlots {
 public:
  StackSlots(const FunctionClaims& function, const FlowGraph& graph, const FrameRegisters& registers,
             const Cpu& cpu);

  // Returns the slot that a claim names, or an unknown offset if it names none.
  [[nodiscard]] FrameOffset slot_of(const LocationClaim& claim) const;

  // Returns for each instruction whether the slot may lack the variable's value just before it runs. The
  // result is empty if the claim needs no such check.
  [[nodiscard]] std::vector<bool> find_stale(const VariableClaims& variable,
                                             const LocationClaim& claim) const;

 private:
  enum class Event : uint8_t { none, fills, spoils };
  // Describes an instruction that writes to the frame or takes an address in it.
  struct Access {
    uint32_t node;
    FrameOffset address;
    uint32_t size;
  };
  struct Occupant {
    const VariableClaims* variable;
    FrameOffset slot;
    uint32_t size;
    std::vector<OffsetRange> scope;
  };

  [[nodiscard]] uint32_t size_of(const VariableClaims& variable, const LocationClaim& claim) const;
  [[nodiscard]] bool is_argument_area(FrameOffset slot) const;
  [[nodiscard]] Event judge_home_access(const Access& access, const Occupant& own,
                                        std::span<const Occupant* const> others) const;
  [[nodiscard]] bool stores(const Access& access, const Occupant& occupant) const;
  void add_new_values(const Occupant& own, std::vector<Event>& events) const;
  [[nodiscard]] std::vector<bool> spread(const std::vector<Event>& events,
                                         std::vector<uint32_t> starts) const;

  const FunctionClaims& function_;
  const FlowGraph& graph_;
  const FrameRegisters& registers_;
  const Cpu& cpu_;
  std::vector<Access> accesses_;
  // These store by the stack pointer where that is not known, as after a call in a realigned x86 frame.
  std::vector<uint32_t> unplaced_stores_;
  std::vector<Occupant> occupants_;  // Of home slots
};

}  // namespace symres::locations
