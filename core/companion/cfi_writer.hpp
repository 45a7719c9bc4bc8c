#pragma once

#include "core/base/byte_writer.hpp"
#include "core/unwind/rules.hpp"

namespace symres::companion {

// Writes rules as .debug_frame.
class CfiWriter {
 public:
  CfiWriter(bool wide, LinkAddress base, bool windows_convention);

  // Leaves out a function that has a search among its rules, which CFI cannot express.
  void add(const unwind::FunctionRules& function);
  std::string take() { return out_.take(); }

 private:
  void add_record(uint64_t id, const ByteWriter& body);
  void write_change(const unwind::FrameRules& from, const unwind::FrameRules& to, ByteWriter& out) const;

  bool wide_;
  LinkAddress base_;
  unwind::FrameRules initial_;
  ByteWriter out_;
  uint64_t signal_common_ = 0;
};

// The rules of 32-bit code, for a debugger that takes it for 64-bit. Has no rows if they need an expression.
unwind::FunctionRules widened(const unwind::FunctionRules& function);

}  // namespace symres::companion
