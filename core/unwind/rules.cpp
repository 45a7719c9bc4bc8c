#include "core/unwind/rules.hpp"

namespace symres::unwind {

std::string_view word_for(FoundBy method) {
  constexpr std::array<std::string_view, 7> kWords = {"context",       "pdata",      "cfi", "frame-data",
                                                      "frame-pointer", "transition", "scan"};
  return kWords[static_cast<size_t>(method)];
}

const FrameRules* FunctionRules::at(ModuleOffset offset) const {
  const auto after = std::ranges::upper_bound(rows, offset, {}, &RuleRow::start);
  return after == rows.begin() || !range.contains(offset) ? nullptr : &(after - 1)->rules;
}

Register encoded_register(unsigned number) {
  return number < 8 ? *register_numbered(number, false) : static_cast<Register>(number % 16);
}

FrameRules rules_for_pops(std::span<const uint8_t> popped, bool wide, FoundBy source) {
  const int64_t word = wide ? 8 : 4;
  const int64_t size = (std::ssize(popped) + 1) * word;
  FrameRules rules{.cfa = {.base = dwarf_number_of(Register::sp, wide), .offset = size}, .source = source};
  int64_t offset = -size;
  for (const uint8_t number : popped) {
    rules.registers[dwarf_number_of(encoded_register(number), wide)] = {RegisterRule::Kind::at_offset,
                                                                        offset};
    offset += word;
  }
  rules.registers[dwarf_number_of(Register::pc, wide)] = {RegisterRule::Kind::at_offset, offset};
  return rules;
}

FrameRules frame_pointer_rules(bool wide) {
  constexpr std::array<uint8_t, 1> kFramePointer = {5};
  FrameRules rules = rules_for_pops(kFramePointer, wide, FoundBy::frame_pointer);
  rules.cfa.base = dwarf_number_of(Register::bp, wide);
  return rules;
}

bool is_preserved(Register name, bool wide, bool windows_convention) {
  if (name == Register::si || name == Register::di) return !wide || windows_convention;
  return name == Register::bx || name == Register::bp ||
         (wide && name >= Register::r12 && name <= Register::r15);
}

}  // namespace symres::unwind
