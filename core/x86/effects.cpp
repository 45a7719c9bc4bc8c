#include "core/x86/effects.hpp"

#include <llvm/MC/MCRegisterInfo.h>
#include <bit>

#include "core/x86/llvm_target.hpp"

namespace symres::x86 {
namespace {

// LLVM gives a memory operand as five: base, scale, index, displacement and segment.
constexpr unsigned kMemoryOperandCount = 5;

Operation operation_of(llvm::StringRef name, const llvm::MCInstrDesc& traits, bool has_memory) {
  const auto is_sized = [&](llvm::StringRef verb, llvm::StringRef form) {
    llvm::StringRef rest = name;
    return rest.consume_front(verb) && (rest.consume_front("32") || rest.consume_front("64")) &&
           rest.starts_with(form);
  };
  if (is_sized("PUSH", "") || is_sized("PUSHF", "")) return Operation::push;
  if (is_sized("POP", "") || is_sized("POPF", "")) return Operation::pop;
  if (name.starts_with("LEAVE")) return Operation::leave;
  if (is_sized("LEA", "")) return Operation::load_address;
  if (is_sized("ADD", "ri") || is_sized("SUB", "ri")) return Operation::add_immediate;
  if (is_sized("AND", "ri")) return Operation::and_immediate;
  if (is_sized("SUB", "rr")) return Operation::subtract_register;
  if (is_sized("MOV", "ri")) return Operation::move_immediate;
  if (has_memory && traits.mayStore()) return traits.mayLoad() ? Operation::modify : Operation::store;
  if (!name.starts_with("MOV") && !name.starts_with("VMOV")) return Operation::other;
  if (has_memory) return Operation::load;
  return name.contains("rr") ? Operation::move : Operation::other;
}

// Holds what each of LLVM's opcodes and registers means, so that no name is compared while decoding.
class EffectTables {
 public:
  explicit EffectTables(Machine machine) : target_(LlvmTarget::of(machine)) {
    for (unsigned number = 0; number < target_.registers->getNumRegs(); ++number)
      registers_.push_back(describe_register(number));
    for (unsigned number = 0; number < target_.instructions->getNumOpcodes(); ++number)
      opcodes_.push_back(describe_opcode(number));
  }

  [[nodiscard]] std::optional<Effects> decode(Bytes code, uint64_t address) const {
    llvm::MCInst decoded;
    const auto instruction = target_.decode(code, address, decoded);
    if (!instruction) return std::nullopt;
    const Opcode& opcode = opcodes_[decoded.getOpcode()];
    const llvm::MCInstrDesc& traits = target_.instructions->get(decoded.getOpcode());
    Effects effects{.instruction = *instruction, .operation = opcode.operation};
    const auto note_write = [&](unsigned written) {
      if (registers_[written].number < 64) effects.written |= uint64_t{1} << registers_[written].number;
    };
    for (const llvm::MCPhysReg written : traits.implicit_defs()) note_write(written);
    for (unsigned i = 0; i < decoded.getNumOperands(); ++i) {
      const llvm::MCOperand& operand = decoded.getOperand(i);
      if (i == opcode.memory_operand && i + kMemoryOperandCount <= decoded.getNumOperands()) {
        effects.memory = memory_at(decoded, i);
        i += kMemoryOperandCount - 1;
      } else if (operand.isImm()) {
        effects.immediate = static_cast<int32_t>(opcode.negates ? -operand.getImm() : operand.getImm());
      } else if (operand.isReg()) {
        const RegisterFacts& facts = registers_[operand.getReg()];
        if (i < traits.getNumDefs()) note_write(operand.getReg());
        if (i == 0 || i >= traits.getNumDefs()) {
          (i < traits.getNumDefs() ? effects.target : effects.source) = facts.number;
          effects.width = facts.width;
        }
      }
    }
    effects.read = registers_read(decoded, traits, opcode.ignores_equal_operands);
    return effects;
  }

 private:
  struct RegisterFacts {
    uint8_t number = kNoRegister;
    uint8_t width = 0;
  };
  struct Opcode {
    Operation operation = Operation::other;
    uint8_t memory_operand = UINT8_MAX;
    bool negates = false;
    bool ignores_equal_operands = false;
  };

  [[nodiscard]] uint64_t registers_read(const llvm::MCInst& decoded, const llvm::MCInstrDesc& traits,
                                        bool ignores_equal_operands) const {
    uint64_t read = 0;
    const auto note = [&](unsigned id) {
      if (registers_[id].number < 64) read |= uint64_t{1} << registers_[id].number;
    };
    for (unsigned i = traits.getNumDefs(); i < decoded.getNumOperands(); ++i) {
      if (decoded.getOperand(i).isReg()) note(decoded.getOperand(i).getReg());
    }
    if (ignores_equal_operands && std::has_single_bit(read)) return 0;
    for (const llvm::MCPhysReg used : traits.implicit_uses()) note(used);
    return read;
  }

  [[nodiscard]] RegisterFacts describe_register(unsigned id) const {
    if (id == 0) return {};
    const llvm::MCRegisterInfo& info = *target_.registers;
    RegisterFacts facts;
    for (const auto whole : info.superregs_inclusive(id)) {
      if (const auto number = info.getDwarfRegNum(whole, false); number >= 0 && number < 64)
        facts.number = static_cast<uint8_t>(number);
    }
    for (const llvm::MCRegisterClass& group : info.regclasses()) {
      const llvm::StringRef name = info.getRegClassName(&group);
      const bool is_basic = name == "GR8" || name == "GR16" || name == "GR32" || name == "GR64" ||
                            name == "VR128" || name == "VR256";
      if (is_basic && group.contains(id)) facts.width = static_cast<uint8_t>(group.getSizeInBits() / 8);
    }
    return facts;
  }

  [[nodiscard]] Opcode describe_opcode(unsigned id) const {
    const llvm::StringRef name = target_.instructions->getName(id);
    const llvm::MCInstrDesc& traits = target_.instructions->get(id);
    Opcode opcode{.negates = name.starts_with("SUB")};
    opcode.ignores_equal_operands =
        (name.starts_with("XOR") || name.starts_with("SUB") || name.starts_with("SBB")) &&
        name.contains("rr");
    unsigned run = 0;
    for (unsigned i = 0; i < traits.getNumOperands() && run < kMemoryOperandCount; ++i) {
      run = traits.operands()[i].OperandType == llvm::MCOI::OPERAND_MEMORY ? run + 1 : 0;
      if (run == kMemoryOperandCount) opcode.memory_operand = static_cast<uint8_t>(i + 1 - run);
    }
    opcode.operation = operation_of(name, traits, opcode.memory_operand != UINT8_MAX);
    if (opcode.operation == Operation::load_address) opcode.memory_operand = 1;
    return opcode;
  }

  [[nodiscard]] AddressOperand memory_at(const llvm::MCInst& decoded, unsigned first) const {
    const auto register_at = [&](unsigned i) -> unsigned {
      if (!decoded.getOperand(first + i).isReg()) return 0;
      return decoded.getOperand(first + i).getReg();
    };
    const llvm::MCOperand& displacement = decoded.getOperand(first + 3);
    if (!displacement.isImm() || register_at(4) != 0) return {};
    return {registers_[register_at(0)].number, register_at(2) != 0,
            static_cast<int32_t>(displacement.getImm())};
  }

  const LlvmTarget& target_;
  std::vector<RegisterFacts> registers_;
  std::vector<Opcode> opcodes_;
};

}  // namespace

std::optional<Effects> decode_effects(Bytes code, uint64_t address, Machine machine) {
  if (machine == Machine::x86_64) {
    static const EffectTables kX64Tables(Machine::x86_64);
    return kX64Tables.decode(code, address);
  }
  static const EffectTables kX86Tables(Machine::x86);
  return kX86Tables.decode(code, address);
}

}  // namespace symres::x86
