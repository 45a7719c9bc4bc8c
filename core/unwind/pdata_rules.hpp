#pragma once

#include "core/pe/unwind_info.hpp"
#include "core/unwind/rules.hpp"

namespace symres::unwind {

// Rules from an x64 PE's .pdata. It describes prologues only; epilogues are recognised in the code.
class PdataRules {
 public:
  explicit PdataRules(const Image& image) : image_(image), table_(image) {}

  [[nodiscard]] const pe::FunctionTable& table() const { return table_; }

  // Nothing if no entry covers the offset, or its record is damaged. `starts_instruction` is false for
  // an offset inside a call.
  [[nodiscard]] std::optional<FrameRules> at(ModuleOffset offset, bool starts_instruction) const;
  // Has no rows if the record is damaged.
  [[nodiscard]] FunctionRules of_entry(pe::RuntimeFunction entry) const;

 private:
  using Chain = std::vector<pe::UnwindInfo>;

  [[nodiscard]] std::optional<Chain> decode_chain(pe::RuntimeFunction entry) const;
  [[nodiscard]] std::optional<FrameRules> in_epilogue(Bytes code, ModuleOffset offset) const;

  const Image& image_;
  pe::FunctionTable table_;
};

}  // namespace symres::unwind
