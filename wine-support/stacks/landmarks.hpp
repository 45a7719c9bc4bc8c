#pragma once

#include "core/unwind/code_map.hpp"
#include "wine-support/stacks/layouts.hpp"

namespace symres::wine {

// Tells which of ntdll.dll's entry points a frame is in. They are exports, so a stripped file shows them too.
class Landmarks {
 public:
  std::optional<layouts::Landmark> at(const unwind::Site& site);

 private:
  std::map<const Module*, RangeMap<layouts::Landmark>> of_module_;
};

}  // namespace symres::wine
