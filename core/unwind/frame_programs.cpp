#include "core/unwind/frame_programs.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include "core/base/byte_writer.hpp"
#include "core/base/text.hpp"
#include "core/cpu/x86.hpp"
#include "core/unwind/expression.hpp"

namespace symres::unwind {
namespace {

// Holds a value as a DWARF expression plus a constant. Keeping the two apart shows which values are plain
// offsets from the CFA.
struct Sum {
  std::string code;  // Empty for a constant
  int64_t offset = 0;

  [[nodiscard]] std::string expression() const {
    if (offset == 0 && !code.empty()) return code;
    ByteWriter out;
    out.raw(code).u8(llvm::dwarf::DW_OP_consts).signed_leb(offset);
    return code.empty() ? out.take() : out.u8(llvm::dwarf::DW_OP_plus).take();
  }
};

struct Term {
  Sum value;
  std::optional<Sum> loaded_from;
};

std::string code_for_cfa() { return ByteWriter().u8(llvm::dwarf::DW_OP_call_frame_cfa).take(); }

// Newer versions of MSVC name a saved register by CodeView's number for it.
std::optional<unsigned> column_named(std::string_view word) {
  constexpr uint64_t kCodeViewEax = 17;
  constexpr uint64_t kRegisters = 8;
  if (!word.starts_with('$')) return std::nullopt;
  const uint64_t encoding = parse_decimal(word.substr(1)).value_or(0) - kCodeViewEax;
  const auto name = encoding < kRegisters ? x86_register(static_cast<unsigned>(encoding))
                                          : kX86.register_named(word.substr(1));
  return name ? std::optional(kX86.dwarf_number_of(*name)) : std::nullopt;
}

std::optional<Sum> apply_operator(char sign, const Sum& left, const Sum& right) {
  using namespace llvm::dwarf;
  if (right.code.empty() && (sign == '+' || sign == '-'))
    return Sum{left.code,
               static_cast<int32_t>(sign == '+' ? left.offset + right.offset : left.offset - right.offset)};
  ByteWriter out;
  out.raw(left.expression()).raw(right.expression());
  if (sign == '@') return Sum{out.u8(DW_OP_neg).u8(DW_OP_and).take()};  // Aligns down
  constexpr std::string_view kSigns = "+-*/%";
  constexpr std::array kOperations = {DW_OP_plus, DW_OP_minus, DW_OP_mul, DW_OP_div, DW_OP_mod};
  if (kSigns.find(sign) == std::string_view::npos) return std::nullopt;
  return Sum{out.u8(kOperations[kSigns.find(sign)]).take()};
}

// Runs a program on symbols instead of numbers.
class ProgramRunner {
 public:
  explicit ProgramRunner(const FrameData& frame) {
    variables_[".raSearch"] = variables_[".raSearchStart"] = {{code_for_cfa(), -4}};
    variables_[".cbLocals"] = {{"", frame.locals_size}};
    variables_[".cbSavedRegs"] = {{"", frame.saved_registers_size}};
  }

  bool run(std::string_view word) {
    constexpr size_t kLongestCode = 256;
    if (word.size() > 1 || parse_decimal(word)) {
      stack_.push_back({word, value_of(word)});
      return true;
    }
    if (stack_.size() < (word == "^" ? 1U : 2U) || !stack_.back().value) return false;
    const Term last = *stack_.back().value;
    stack_.pop_back();
    if (last.value.code.size() > kLongestCode) return false;
    if (word == "^") {
      stack_.push_back({"", Term{{last.value.expression() + char{llvm::dwarf::DW_OP_deref}}, last.value}});
    } else if (word == "=") {
      variables_[stack_.back().name] = last;
      stack_.pop_back();
    } else {
      const auto& left = stack_.back().value;
      const auto result = left ? apply_operator(word[0], left->value, last.value) : std::nullopt;
      if (!result) return false;
      stack_.back() = {"", Term{*result}};
    }
    return true;
  }

  [[nodiscard]] const std::map<std::string_view, Term>& variables() const { return variables_; }

 private:
  struct Item {
    std::string_view name;
    std::optional<Term> value;
  };

  [[nodiscard]] std::optional<Term> value_of(std::string_view word) const {
    if (const auto known = variables_.find(word); known != variables_.end()) return known->second;
    if (const auto column = column_named(word)) return Term{{expression_for({*column})}};
    const auto number = parse_decimal(word.substr(word.starts_with('-') ? 1 : 0));
    if (!number) return std::nullopt;
    return Term{{"", static_cast<int32_t>(word.starts_with('-') ? -*number : *number)}};
  }

  std::map<std::string_view, Term> variables_;
  std::vector<Item> stack_;
};

CfaRule cfa_rule_for(const Sum& stack_pointer, const FrameData& frame) {
  if (stack_pointer.code == code_for_cfa()) {
    return {CfaRule::Kind::search, kX86.dwarf_number_of(Register::sp),
            int64_t{frame.locals_size} + frame.saved_registers_size};
  }
  for (unsigned column = 0; kX86.register_numbered(column); ++column) {
    if (stack_pointer.code == expression_for({column}))
      return {.base = column, .offset = stack_pointer.offset};
  }
  return {.kind = CfaRule::Kind::expression, .expression = stack_pointer.expression()};
}

// Older versions of MSVC count esi and edi among the saved registers, but do not say where they are. The
// caller's values are then unknown.
void forget_unlisted_registers(const FrameData& frame, FrameRules& rules) {
  const auto is_listed = [&](Register name) { return rules.registers.contains(kX86.dwarf_number_of(name)); };
  const bool is_frameless = rules.cfa.kind == CfaRule::Kind::search && !contains(frame.program, "$ebp =") &&
                            !contains(frame.program, "@");
  // Only Clang counts an ebp that is the frame pointer, and only its programs add to ebp.
  const bool counts_ebp = is_frameless || contains(frame.program, "$ebp 4 + =");
  const auto listed = std::ranges::count_if(std::array{Register::bx, Register::si, Register::di}, is_listed) +
                      (counts_ebp && is_listed(Register::bp) ? 1 : 0);
  if (std::cmp_less_equal(frame.saved_registers_size / kX86.word_size, listed)) return;
  rules.registers.try_emplace(kX86.dwarf_number_of(Register::si));
  rules.registers.try_emplace(kX86.dwarf_number_of(Register::di));
  if (frame.is_fpo) rules.registers.try_emplace(kX86.dwarf_number_of(Register::bx));
}

}  // namespace

std::optional<FrameRules> translate(const FrameData& frame) {
  ProgramRunner runner(frame);
  for (const std::string_view word : split(frame.program, " ")) {
    if (!runner.run(word)) return std::nullopt;
  }
  if (!runner.variables().contains("$esp") || !runner.variables().contains("$eip")) return std::nullopt;
  const Sum& cfa = runner.variables().at("$esp").value;
  FrameRules rules{.cfa = cfa_rule_for(cfa, frame), .source = UnwindMethod::frame_data};
  if (rules.cfa.kind == CfaRule::Kind::search && cfa.offset != 0) return std::nullopt;
  for (const auto& [name, term] : runner.variables()) {
    const auto column = column_named(name);
    if (!column || name == "$esp") continue;
    rules.registers[*column] =
        term.loaded_from && term.loaded_from->code == cfa.code
            ? RegisterRule{RegisterRule::Kind::at_offset, term.loaded_from->offset - cfa.offset}
            : RegisterRule{RegisterRule::Kind::is_expression, 0, term.value.expression()};
  }
  forget_unlisted_registers(frame, rules);
  return rules;
}

}  // namespace symres::unwind
