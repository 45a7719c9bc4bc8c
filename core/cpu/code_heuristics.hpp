#pragma once

#include <optional>
#include <vector>

#include "core/base/bytes.hpp"

namespace symres {

// Names the integer registers of every CPU, whatever their width. `sp` and `pc` are common to all CPUs.
enum class Register : uint8_t { ax, dx, cx, bx, si, di, bp, sp, r8, r9, r10, r11, r12, r13, r14, r15, pc };
inline constexpr unsigned kRegisterCount = 17;

// Recognises the instruction sequences that a stack walk goes by where it has no unwind table.
class CodeHeuristics {
 public:
  // Says how some bytes can be read as ending in a call. Both readings may hold.
  struct Call {
    std::optional<uint64_t> direct_target;
    bool is_indirect = false;
  };
  struct Jump {
    std::optional<uint64_t> direct_target;
  };
  // Lists the registers that lie on top of the stack, from the top. The return address lies just above them.
  using PushedRegisters = std::vector<Register>;

  // This many bytes of code are enough for any of the questions below.
  static constexpr uint64_t kCodeWindow = 32;

  // Returns how many bytes before a return address can belong to its call.
  [[nodiscard]] virtual uint64_t longest_call() const = 0;
  // Returns the call that `code` ends in. `end` is the address just past `code`.
  [[nodiscard]] virtual Call call_ending(Bytes code, uint64_t end) const = 0;
  // Returns the jump if the function that starts `code`, at `address`, does nothing but jump.
  [[nodiscard]] virtual std::optional<Jump> thunk_jump(Bytes code, uint64_t address) const = 0;
  // Whether any bytes of `code`, which starts at `address`, read as a direct jump to `target`.
  [[nodiscard]] virtual bool may_jump_to(Bytes code, uint64_t address, uint64_t target) const = 0;
  // Returns what is on the stack if `code` is the rest of an epilogue.
  [[nodiscard]] virtual std::optional<PushedRegisters> pushed_in_epilogue(Bytes code) const = 0;
  // Returns what is on the stack if `code` is a prologue that has yet to set the frame pointer.
  [[nodiscard]] virtual std::optional<PushedRegisters> pushed_in_prologue(Bytes code) const = 0;
  // Whether the function that starts `code` sets the frame pointer.
  [[nodiscard]] virtual bool sets_frame_pointer(Bytes code) const = 0;
  // Whether the function that starts `code` realigns the stack, and builds its frame under a copy of its
  // return address.
  [[nodiscard]] virtual bool copies_return_address(Bytes code) const = 0;

 protected:
  ~CodeHeuristics() = default;
};

}  // namespace symres
