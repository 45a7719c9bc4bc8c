#include "core/cpu/x86.hpp"

#include <array>

#include "core/base/text.hpp"
#include "core/x86/decoder.hpp"
#include "core/x86/patterns.hpp"

namespace symres {
namespace {

// Each row has the register, its name, and whether System V and Windows preserve it.
constexpr auto kX86Registers = std::to_array<CpuRegister>({
    {Register::ax, "eax"},
    {Register::cx, "ecx"},
    {Register::dx, "edx"},
    {Register::bx, "ebx", true, true},
    {Register::sp, "esp"},
    {Register::bp, "ebp", true, true},
    {Register::si, "esi", true, true},
    {Register::di, "edi", true, true},
    {Register::pc, "eip"},
});

constexpr auto kX64Registers = std::to_array<CpuRegister>({
    {Register::ax, "rax"},
    {Register::dx, "rdx"},
    {Register::cx, "rcx"},
    {Register::bx, "rbx", true, true},
    {Register::si, "rsi", false, true},
    {Register::di, "rdi", false, true},
    {Register::bp, "rbp", true, true},
    {Register::sp, "rsp"},
    {Register::r8, "r8"},
    {Register::r9, "r9"},
    {Register::r10, "r10"},
    {Register::r11, "r11"},
    {Register::r12, "r12", true, true},
    {Register::r13, "r13", true, true},
    {Register::r14, "r14", true, true},
    {Register::r15, "r15", true, true},
    {Register::pc, "rip"},
});

class X86Heuristics final : public CodeHeuristics {
 public:
  constexpr explicit X86Heuristics(Machine machine) : machine_(machine) {}

  [[nodiscard]] uint64_t longest_call() const override { return x86::kLongestCall; }

  [[nodiscard]] Call call_ending(Bytes code, uint64_t end) const override {
    const x86::CallEnding ending = x86::call_ending(code, end, machine_);
    return {ending.direct_target, ending.indirect};
  }

  [[nodiscard]] std::optional<Jump> thunk_jump(Bytes code, uint64_t address) const override {
    const uint64_t endbr_size = code.starts_with("\xf3\x0f\x1e") ? 4 : 0;
    const auto first = x86::decode(code.slice(endbr_size), address + endbr_size, machine_);
    return first && first->flow == x86::Flow::jump ? std::optional(Jump{first->target}) : std::nullopt;
  }

  [[nodiscard]] bool may_jump_to(Bytes code, uint64_t address, uint64_t target) const override {
    return x86::may_jump_to(code, address, target);
  }

  [[nodiscard]] std::optional<PushedRegisters> pushed_in_epilogue(Bytes code) const override {
    const auto tail = x86::epilogue_tail(code, 0, machine_);
    return tail && !tail->jump_target ? std::optional(x86_registers(tail->popped)) : std::nullopt;
  }

  [[nodiscard]] std::optional<PushedRegisters> pushed_in_prologue(Bytes code) const override {
    constexpr uint8_t kPushFramePointer = 0x55;
    if (starts_with_move_to_frame_pointer(code)) return PushedRegisters{Register::bp};
    if (code.u8(0) == kPushFramePointer && starts_with_move_to_frame_pointer(code.slice(1)))
      return PushedRegisters();
    return std::nullopt;
  }

  [[nodiscard]] bool sets_frame_pointer(Bytes code) const override {
    return contains(code.text(), kGnuMoveToFramePointer) || contains(code.text(), kMsvcMoveToFramePointer);
  }

  // GCC starts such a function with `lea 4(%esp),%ecx; and $-N,%esp`.
  [[nodiscard]] bool copies_return_address(Bytes code) const override {
    return code.starts_with("\x8d\x4c\x24\x04\x83\xe4");
  }

 private:
  // These are the two encodings of `mov %esp,%ebp`.
  static constexpr std::string_view kGnuMoveToFramePointer = "\x89\xe5";
  static constexpr std::string_view kMsvcMoveToFramePointer = "\x8b\xec";

  [[nodiscard]] bool starts_with_move_to_frame_pointer(Bytes code) const {
    constexpr uint8_t kRexW = 0x48;
    if (machine_ == Machine::x86_64) code = code.u8(0) == kRexW ? code.slice(1) : Bytes();
    return code.starts_with(kGnuMoveToFramePointer) || code.starts_with(kMsvcMoveToFramePointer);
  }

  Machine machine_;
};

constexpr X86Heuristics kX86Heuristics(Machine::x86);
constexpr X86Heuristics kX64Heuristics(Machine::x86_64);

}  // namespace

constinit const Cpu kX86 = {.machine = Machine::x86,
                            .word_size = 4,
                            .registers = kX86Registers,
                            .vectors = {},
                            .return_column = 8,
                            .frame_pointer = Register::bp,
                            .has_frame_chain_on_windows = true,
                            .heuristics = kX86Heuristics};

constinit const Cpu kX64 = {
    .machine = Machine::x86_64,
    .word_size = 8,
    .registers = kX64Registers,
    .vectors = {.first_dwarf_number = 17, .count = 16, .first_preserved_by_windows = 6},
    .return_column = 16,
    .frame_pointer = Register::bp,
    .has_frame_chain_on_windows = false,
    .heuristics = kX64Heuristics};

// The first eight are encoded in the order of their DWARF numbers on x86, and the rest in that on x86-64.
Register x86_register(unsigned number) {
  return number < 8 ? kX86Registers[number].id : kX64Registers[number % 16].id;
}

std::vector<Register> x86_registers(std::span<const uint8_t> numbers) {
  std::vector<Register> registers;
  registers.reserve(numbers.size());
  for (const uint8_t number : numbers) registers.push_back(x86_register(number));
  return registers;
}

}  // namespace symres
