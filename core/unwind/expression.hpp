#pragma once

#include "core/model/process.hpp"
#include "core/unwind/rules.hpp"

namespace symres::unwind {

// The value of a DWARF expression in call frame information. Nothing if it is damaged, or needs a
// register or memory that is not known.
std::optional<uint64_t> evaluate(std::string_view expression, const Registers& registers, Process& process,
                                 std::optional<uint64_t> cfa);

// A register, by its DWARF number, plus a constant.
struct Pointer {
  unsigned base = 0;
  int64_t offset = 0;
};

// Where a rule loads the CFA from, if that is all it does.
std::optional<Pointer> source_of_cfa(const CfaRule& rule);

std::string expression_for(Pointer pointer);
// The word at what `address` gives, plus `offset`.
std::string loading(std::string_view address, int64_t offset);

}  // namespace symres::unwind
