#include "core/x86/decoder.hpp"

#include "core/x86/llvm_target.hpp"

namespace symres::x86 {

std::optional<Instruction> decode(Bytes code, uint64_t address, Machine machine) {
  llvm::MCInst decoded;
  return LlvmTarget::of(machine).decode(code, address, decoded);
}

std::optional<Disassembly> disassemble(Bytes code, Machine machine) {
  const LlvmTarget& target = LlvmTarget::of(machine);
  llvm::MCInst decoded;
  if (!target.decode(code, 0, decoded)) return std::nullopt;
  Disassembly result;
  llvm::raw_string_ostream text(result.text);
  target.printer->printInst(&decoded, 0, "", *target.subtarget, text);
  // LLVM's tables leave out the memory that string instructions and some others use.
  const llvm::MCInstrDesc& traits = target.instructions->get(decoded.getOpcode());
  if (traits.mayLoad() || traits.mayStore()) {
    result.may_read = traits.mayLoad();
    result.may_write = traits.mayStore();
  }
  return result;
}

}  // namespace symres::x86
