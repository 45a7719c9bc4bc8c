#include "core/unwind/cfi_rules.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include "core/unwind/operands.hpp"

namespace symres::unwind {
namespace {

class CfiInterpreter {
 public:
  CfiInterpreter(const dwarf::Fde& record, const Cpu& cpu)
      : record_(record), cie_(*record.cie), cpu_(cpu), function_{record.range}, at_(record.range.begin) {}

  FunctionRules run() {
    rules_.interrupted = cie_.signal_frame;
    bool whole = run(cie_.instructions);
    initial_ = rules_;
    whole = whole && run(record_.instructions);
    if (whole) advance(record_.range.end - at_);
    function_.range.end = at_;
    return std::move(function_);
  }

 private:
  using Kind = RegisterRule::Kind;
  static constexpr size_t kMaxRemembered = 64;
  static constexpr uint64_t kMaxColumn = 160;

  bool run(Bytes instructions) {
    for (Operands in(instructions); !in.at_end();) {
      const auto opcode = static_cast<unsigned>(in.fixed(1));
      if (!(move(opcode, in) || define_cfa(opcode, in) || define_register(opcode, in)) || in.has_overrun())
        return false;
    }
    return true;
  }

  void advance(uint64_t distance) {
    distance = std::min(distance, record_.range.end - at_);
    if (distance != 0) function_.rows.push_back({at_, rules_});
    at_ = at_ + distance;
  }

  // Each of the functions below runs one group of opcodes, and returns whether `opcode` is in its group.
  bool move(unsigned opcode, Operands& in) {
    using namespace llvm::dwarf;
    if ((opcode & 0xc0) == DW_CFA_advance_loc) {
      advance((opcode & 0x3f) * cie_.code_alignment);
    } else if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4) {
      advance(in.fixed(1U << (opcode - DW_CFA_advance_loc1)) * cie_.code_alignment);
    } else if (opcode == DW_CFA_remember_state && remembered_.size() < kMaxRemembered) {
      remembered_.push_back(rules_);
    } else if (opcode == DW_CFA_restore_state && !remembered_.empty()) {
      rules_ = std::move(remembered_.back());
      remembered_.pop_back();
    } else if (opcode == DW_CFA_GNU_args_size) {
      in.unsigned_leb();
    } else {
      return opcode == DW_CFA_nop;
    }
    return true;
  }

  bool define_cfa(unsigned opcode, Operands& in) {
    using namespace llvm::dwarf;
    CfaRule& cfa = rules_.cfa;
    if (opcode == DW_CFA_def_cfa_expression) {
      cfa.kind = CfaRule::Kind::expression;
      cfa.expression = in.block();
      return true;
    }
    const bool has_base =
        opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_register;
    if (has_base)
      cfa = {.base = static_cast<unsigned>(std::min(in.unsigned_leb(), kMaxColumn)), .offset = cfa.offset};
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset) {
      cfa.offset = static_cast<int64_t>(in.unsigned_leb());
    } else if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf) {
      cfa.offset = factored(in.signed_leb());
    } else {
      return has_base;
    }
    return true;
  }

  bool define_register(unsigned opcode, Operands& in) {
    using namespace llvm::dwarf;
    const bool is_packed = opcode >= DW_CFA_offset;
    const unsigned column = column_for(is_packed ? opcode & 0x3f : in.unsigned_leb());
    RegisterRule rule;
    switch (is_packed ? opcode & 0xc0 : opcode) {
      case DW_CFA_offset:
      case DW_CFA_offset_extended:
        rule = {Kind::at_offset, factored(in.unsigned_leb())};
        break;
      case DW_CFA_offset_extended_sf:
        rule = {Kind::at_offset, factored(in.signed_leb())};
        break;
      case DW_CFA_val_offset:
        rule = {Kind::is_offset, factored(in.unsigned_leb())};
        break;
      case DW_CFA_val_offset_sf:
        rule = {Kind::is_offset, factored(in.signed_leb())};
        break;
      case DW_CFA_register:
        rule = {Kind::in_register, static_cast<int64_t>(std::min(in.unsigned_leb(), kMaxColumn))};
        break;
      case DW_CFA_expression:
        rule = {Kind::at_expression, 0, in.block()};
        break;
      case DW_CFA_val_expression:
        rule = {Kind::is_expression, 0, in.block()};
        break;
      case DW_CFA_same_value:
        rule = {Kind::same};
        break;
      case DW_CFA_undefined:
        break;
      case DW_CFA_restore:
      case DW_CFA_restore_extended:
        rules_.registers.erase(column);
        if (!initial_.registers.contains(column)) return true;
        rule = initial_.registers.at(column);
        break;
      default:
        return false;
    }
    if (column < kMaxColumn) rules_.registers[column] = std::move(rule);
    return true;
  }

  [[nodiscard]] unsigned column_for(uint64_t number) const {
    if (number == cie_.return_address_column) return cpu_.return_column;
    return static_cast<unsigned>(std::min(number, kMaxColumn));
  }

  [[nodiscard]] int64_t factored(uint64_t offset) const {
    return static_cast<int64_t>(offset * static_cast<uint64_t>(cie_.data_alignment));
  }

  const dwarf::Fde& record_;
  const dwarf::Cie& cie_;
  const Cpu& cpu_;
  FunctionRules function_;
  ModuleOffset at_;
  FrameRules rules_;
  FrameRules initial_;
  std::vector<FrameRules> remembered_;
};

}  // namespace

FunctionRules interpret(const dwarf::Fde& record, const Cpu& cpu) {
  return CfiInterpreter(record, cpu).run();
}

}  // namespace symres::unwind
