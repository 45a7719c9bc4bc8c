#pragma once

#include <array>

#include "core/locations/flow_graph.hpp"
#include "core/model/declarations.hpp"

namespace symres::locations {

// Gives an address in a function's stack frame as a distance from a point that does not move.
struct FrameOffset {
  enum class Origin : uint8_t {
    unknown,
    entry,      // The stack pointer on entry, which points at the return address
    realigned,  // The result of rounding down in the prologue
    parent,     // The frame pointer that a separate funclet is given
  };
  Origin origin = Origin::unknown;
  int32_t distance = 0;

  explicit operator bool() const { return origin != Origin::unknown; }
  // Returns an unknown offset if this one is unknown, or the sum is out of range.
  FrameOffset operator+(int64_t more) const {
    const int64_t sum = distance + more;
    if (origin == Origin::unknown || sum != static_cast<int32_t>(sum)) return {};
    return {origin, static_cast<int32_t>(sum)};
  }
  friend bool operator==(FrameOffset, FrameOffset) = default;
};

// Works out which registers point into the frame at each instruction of a function, and where.
class FrameRegisters {
 public:
  // `has_frame_pointer` says that the function keeps ebp or rbp for its frame.
  FrameRegisters(const FlowGraph& graph, Callees& callees, bool has_frame_pointer);

  // Returns what a register holds just before an instruction runs.
  [[nodiscard]] FrameOffset value_at(uint32_t node, uint8_t number) const {
    return number < kTracked ? states_[node].values[number] : FrameOffset();
  }
  // Returns what a frame register holds between the prologue and the epilogue.
  [[nodiscard]] FrameOffset body_value(uint8_t number) const {
    return number < kTracked ? body_[number] : FrameOffset();
  }
  // Returns how to reach `slot` at an instruction. The place is nowhere if no register leads to it, or if it
  // is below the stack pointer.
  [[nodiscard]] ValuePlace place_of(FrameOffset slot, uint32_t node) const;

 private:
  static constexpr uint8_t kTracked = 16;
  using Values = std::array<FrameOffset, kTracked>;
  struct State {
    Values values;
    bool is_reached = false;
    bool is_final = false;
    // These are for guessing how much an x86 function pops.
    uint64_t saved_or_written = 0;  // A bit for each register
    int32_t pushed_arguments = 0;
  };
  struct Realignment {
    uint32_t node = kNoIndex;
    FrameOffset from;
    uint16_t alignment = 0;
  };

  void analyse_from_entry();
  void refine_by_guessing();
  void analyse_handlers();
  void find_body_values();
  void propagate(uint32_t first, const State& state);
  bool merge(State& into, const State& from);
  State after(uint32_t node);
  FrameOffset result_of(uint32_t node);
  void apply_call(uint32_t node, State& state);
  [[nodiscard]] int32_t guess_popped(uint32_t node) const;

  const FlowGraph& graph_;
  Callees& callees_;
  const Cpu& cpu_;
  uint8_t sp_;
  uint8_t bp_;
  bool has_frame_pointer_;
  // It is set by a helper such as __SEH_prolog4, which is the function's first call.
  uint32_t prologue_helper_ = kNoIndex;
  std::vector<State> states_;
  Values body_;
  Realignment realignment_;
  bool guesses_ = false;
  bool has_conflict_ = false;
  bool is_in_handler_ = false;
};

}  // namespace symres::locations
