#pragma once

#include "core/base/byte_writer.hpp"
#include "core/unwind/rules.hpp"

namespace symres::companion {

// Writes rules as .debug_frame.
class CfiWriter {
 public:
  CfiWriter(const Cpu& cpu, LinkAddress base, CallingConvention convention);

  // Writes one function's FDE. It leaves out a function whose rules include a stack search, which CFI cannot
  // express.
  void add(const unwind::FunctionRules& function);
  std::string take() { return out_.take(); }

 private:
  void add_record(uint64_t id, const ByteWriter& body);
  void write_change(const unwind::FrameRules& from, const unwind::FrameRules& to, ByteWriter& out) const;

  const Cpu& cpu_;
  LinkAddress base_;
  unwind::FrameRules initial_;
  ByteWriter out_;
  uint64_t signal_cie_ = 0;
};

// Converts the rules of 32-bit code for a debugger that takes it for 64-bit. The result has no rows if the
// rules need an expression.
unwind::FunctionRules as_x64_rules(const unwind::FunctionRules& function);

}  // namespace symres::companion
