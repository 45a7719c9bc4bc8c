#pragma once

#include "core/unwind/code_map.hpp"
#include "wine-support/unwind/layouts.hpp"

namespace symres::wine {

// Returns the ranges of ntdll.dll's dispatchers. They are exports, so a stripped file shows them too.
RangeMap<layouts::NtdllDispatcher> find_ntdll_dispatchers(Module& ntdll);

// Tells which dispatcher a frame is in.
class NtdllDispatchers {
 public:
  std::optional<layouts::NtdllDispatcher> at(const unwind::CodeLocation& location);

 private:
  std::map<const Module*, RangeMap<layouts::NtdllDispatcher>> of_module_;
};

}  // namespace symres::wine
