#include "core/x86/decoder.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace symres::x86 {
namespace {

using namespace std::string_view_literals;

class Disassembler {
 public:
  explicit Disassembler(const char* triple_name) : triple_(triple_name) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
#if LLVM_VERSION_MAJOR >= 22
    const llvm::Triple& triple = triple_;
#else
    const std::string& triple = triple_.str();
#endif
    std::string error;
    const llvm::Target& target = *llvm::TargetRegistry::lookupTarget(triple, error);
    registers_.reset(target.createMCRegInfo(triple));
    assembly_.reset(target.createMCAsmInfo(*registers_, triple, llvm::MCTargetOptions()));
    subtarget_.reset(target.createMCSubtargetInfo(triple, "", ""));
    instructions_.reset(target.createMCInstrInfo());
    analysis_.reset(target.createMCInstrAnalysis(instructions_.get()));
    context_ =
        std::make_unique<llvm::MCContext>(triple_, assembly_.get(), registers_.get(), subtarget_.get());
    disassembler_.reset(target.createMCDisassembler(*subtarget_, *context_));
    printer_.reset(target.createMCInstPrinter(triple_, 0, *assembly_, *instructions_, *registers_));
  }

  [[nodiscard]] std::optional<Instruction> decode(Bytes code, uint64_t address) const {
    llvm::MCInst decoded;
    Instruction instruction;
    const auto status = disassembler_->getInstruction(decoded, instruction.size, {code.data(), code.size()},
                                                      address, llvm::nulls());
    if (status != llvm::MCDisassembler::Success || instruction.size == 0) return std::nullopt;
    const llvm::StringRef name = instructions_->getName(decoded.getOpcode());
    instruction.flow = flow_of(decoded, name);
    instruction.padding = name.starts_with("NOOP") || is_long_padding(code);
    uint64_t target = 0;
    if (instruction.flow != Flow::next &&
        analysis_->evaluateBranch(decoded, address, instruction.size, target)) {
      instruction.target = target;
    }
    return instruction;
  }

  [[nodiscard]] std::optional<Disassembly> disassemble(Bytes code) const {
    llvm::MCInst decoded;
    uint64_t size = 0;
    if (disassembler_->getInstruction(decoded, size, {code.data(), code.size()}, 0, llvm::nulls()) !=
        llvm::MCDisassembler::Success)
      return std::nullopt;
    Disassembly result;
    llvm::raw_string_ostream text(result.text);
    printer_->printInst(&decoded, 0, "", *subtarget_, text);
    // LLVM's tables leave out the memory that string instructions and some others use.
    const llvm::MCInstrDesc& traits = instructions_->get(decoded.getOpcode());
    if (traits.mayLoad() || traits.mayStore()) {
      result.may_read = traits.mayLoad();
      result.may_write = traits.mayStore();
    }
    return result;
  }

 private:
  [[nodiscard]] Flow flow_of(const llvm::MCInst& decoded, llvm::StringRef name) const {
    if (name == "INT3" || name == "TRAP" || name == "HLT" || name == "INT") return Flow::trap;
    if (analysis_->isReturn(decoded)) return Flow::ret;
    if (analysis_->isCall(decoded)) return Flow::call;
    if (analysis_->isConditionalBranch(decoded)) return Flow::conditional_jump;
    return analysis_->isBranch(decoded) ? Flow::jump : Flow::next;
  }

  // Returns whether `code` starts with the padding that assemblers write for processors that lack the long
  // `nop`.
  static bool is_long_padding(Bytes code) {
    constexpr std::array kForms = {"\x66\x90"sv, "\x8d\x76\x00"sv, "\x8d\x74\x26\x00"sv,
                                   "\x8d\xb6\x00\x00\x00\x00"sv, "\x8d\xb4\x26\x00\x00\x00\x00"sv};
    return std::ranges::any_of(kForms, [&](std::string_view form) { return code.starts_with(form); });
  }

  llvm::Triple triple_;
  std::unique_ptr<llvm::MCRegisterInfo> registers_;
  std::unique_ptr<llvm::MCAsmInfo> assembly_;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget_;
  std::unique_ptr<llvm::MCInstrInfo> instructions_;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis_;
  std::unique_ptr<llvm::MCContext> context_;
  std::unique_ptr<llvm::MCDisassembler> disassembler_;
  std::unique_ptr<llvm::MCInstPrinter> printer_;
};

const Disassembler& disassembler_for(Machine machine) {
  if (machine == Machine::x86_64) {
    static const Disassembler kX64Disassembler("x86_64-unknown-unknown");
    return kX64Disassembler;
  }
  static const Disassembler kX86Disassembler("i686-unknown-unknown");
  return kX86Disassembler;
}

}  // namespace

std::optional<Instruction> decode(Bytes code, uint64_t address, Machine machine) {
  return disassembler_for(machine).decode(code, address);
}

std::optional<Disassembly> disassemble(Bytes code, Machine machine) {
  return disassembler_for(machine).disassemble(code);
}

}  // namespace symres::x86
