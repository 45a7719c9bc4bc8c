#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/registers.hpp"

// The one model of "how to find the caller". .pdata, DWARF CFI and PDB frame data all become this, and
// both the stack walker and the debuggers' companion files are made from it. It follows DWARF: the
// canonical frame address (CFA) is the stack pointer before the call, and registers have DWARF's numbers.
namespace symres::unwind {

// How a frame was found.
enum class FoundBy : uint8_t { context, pdata, cfi, frame_data, frame_pointer, transition, scan };
std::string_view word_for(FoundBy method);

struct CfaRule {
  enum class Kind : uint8_t {
    from_register,
    expression,
    search,  // Just above the first return address that lies at or above the register plus the offset
  };
  Kind kind = Kind::from_register;
  unsigned base = 0;
  int64_t offset = 0;
  std::string expression;

  friend bool operator==(const CfaRule&, const CfaRule&) = default;
};

// What a register held in the caller. Expressions start with the CFA on their stack.
struct RegisterRule {
  enum class Kind : uint8_t {
    undefined,
    same,
    at_offset,
    is_offset,
    in_register,
    at_expression,
    is_expression
  };
  Kind kind = Kind::undefined;
  int64_t operand = 0;  // An offset from the CFA, or a register's number
  std::string expression;

  friend bool operator==(const RegisterRule&, const RegisterRule&) = default;
};

// A register without a rule keeps its value if the calling convention preserves it.
struct FrameRules {
  CfaRule cfa;
  std::map<unsigned, RegisterRule> registers;  // The return address is the program counter's
  bool interrupted = false;                    // The caller made no call: a signal or an exception stopped it
  FoundBy source = FoundBy::cfi;

  friend bool operator==(const FrameRules&, const FrameRules&) = default;
};

// Rules that hold from `start` until the next row.
struct RuleRow {
  ModuleOffset start;
  FrameRules rules;
};

struct FunctionRules {
  OffsetRange range;
  std::vector<RuleRow> rows;

  // Null outside the range.
  [[nodiscard]] const FrameRules* at(ModuleOffset offset) const;
};

inline constexpr unsigned kFirstVectorColumn = 17;  // xmm0, on x86-64

// The register that x86 instructions encode as `number`.
Register encoded_register(unsigned number);

// The stack holds these registers, as instructions encode them, and then the return address.
FrameRules rules_for_pops(std::span<const uint8_t> popped, bool wide, FoundBy source);
// The frame pointer points at its own former value, which lies below the return address.
FrameRules frame_pointer_rules(bool wide);

bool is_preserved(Register name, bool wide, bool windows_convention);

}  // namespace symres::unwind
