#pragma once

#include "core/unwind/code_map.hpp"
#include "wine-support/stacks/layouts.hpp"

namespace symres::wine {

// ntdll.dll's entry points. They are exports, so a stripped file shows them too.
RangeMap<layouts::Landmark> find_landmarks(Module& ntdll);

// Tells which of them a frame is in.
class Landmarks {
 public:
  std::optional<layouts::Landmark> at(const unwind::Site& site);

 private:
  std::map<const Module*, RangeMap<layouts::Landmark>> of_module_;
};

}  // namespace symres::wine
