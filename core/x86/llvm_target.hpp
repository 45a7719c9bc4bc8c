#pragma once

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>

#include "core/x86/decoder.hpp"

namespace symres::x86 {

// Holds LLVM's tables for x86 or x86-64. Only this layer includes this header.
struct LlvmTarget {
  static const LlvmTarget& of(Machine machine);
  explicit LlvmTarget(const char* triple_name);

  // Decodes the instruction that starts `code` into `decoded`, and returns its size and flow.
  std::optional<Instruction> decode(Bytes code, uint64_t address, llvm::MCInst& decoded) const;

  llvm::Triple target_triple;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> assembly;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCInstrInfo> instructions;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis;
  std::unique_ptr<llvm::MCContext> context;
  std::unique_ptr<llvm::MCDisassembler> decoder;
  std::unique_ptr<llvm::MCInstPrinter> printer;
};

}  // namespace symres::x86
