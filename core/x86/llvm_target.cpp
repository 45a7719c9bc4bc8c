#include "core/x86/llvm_target.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace symres::x86 {
namespace {

Flow flow_of(const llvm::MCInstrAnalysis& analysis, const llvm::MCInst& decoded, llvm::StringRef name) {
  if (name == "INT3" || name == "TRAP" || name == "HLT" || name == "INT") return Flow::trap;
  if (analysis.isReturn(decoded)) return Flow::ret;
  if (analysis.isCall(decoded)) return Flow::call;
  if (analysis.isConditionalBranch(decoded)) return Flow::conditional_jump;
  return analysis.isBranch(decoded) ? Flow::jump : Flow::next;
}

// Returns whether `code` starts with the padding that assemblers write for processors that lack the long
// `nop`.
bool is_long_padding(Bytes code) {
  using namespace std::string_view_literals;
  constexpr std::array kForms = {"\x66\x90"sv, "\x8d\x76\x00"sv, "\x8d\x74\x26\x00"sv,
                                 "\x8d\xb6\x00\x00\x00\x00"sv, "\x8d\xb4\x26\x00\x00\x00\x00"sv};
  return std::ranges::any_of(kForms, [&](std::string_view form) { return code.starts_with(form); });
}

}  // namespace

const LlvmTarget& LlvmTarget::of(Machine machine) {
  if (machine == Machine::x86_64) {
    static const LlvmTarget kX64Target("x86_64-unknown-unknown");
    return kX64Target;
  }
  static const LlvmTarget kX86Target("i686-unknown-unknown");
  return kX86Target;
}

LlvmTarget::LlvmTarget(const char* triple_name) : target_triple(triple_name) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86Disassembler();
#if LLVM_VERSION_MAJOR >= 22
  const llvm::Triple& triple = target_triple;
#else
  const std::string& triple = target_triple.str();
#endif
  std::string error;
  const llvm::Target& target = *llvm::TargetRegistry::lookupTarget(triple, error);
  registers.reset(target.createMCRegInfo(triple));
  assembly.reset(target.createMCAsmInfo(*registers, triple, llvm::MCTargetOptions()));
  subtarget.reset(target.createMCSubtargetInfo(triple, "", ""));
  instructions.reset(target.createMCInstrInfo());
  analysis.reset(target.createMCInstrAnalysis(instructions.get()));
  context =
      std::make_unique<llvm::MCContext>(target_triple, assembly.get(), registers.get(), subtarget.get());
  decoder.reset(target.createMCDisassembler(*subtarget, *context));
  printer.reset(target.createMCInstPrinter(target_triple, 0, *assembly, *instructions, *registers));
}

std::optional<Instruction> LlvmTarget::decode(Bytes code, uint64_t address, llvm::MCInst& decoded) const {
  Instruction instruction;
  const auto status =
      decoder->getInstruction(decoded, instruction.size, {code.data(), code.size()}, address, llvm::nulls());
  if (status != llvm::MCDisassembler::Success || instruction.size == 0) return std::nullopt;
  const llvm::StringRef name = instructions->getName(decoded.getOpcode());
  instruction.flow = flow_of(*analysis, decoded, name);
  instruction.padding = name.starts_with("NOOP") || is_long_padding(code);
  uint64_t target = 0;
  if (instruction.flow != Flow::next && analysis->evaluateBranch(decoded, address, instruction.size, target))
    instruction.target = target;
  return instruction;
}

}  // namespace symres::x86
