#pragma once

#include "core/model/location.hpp"

namespace symres::wine {

// Holds the result of looking up one address. Every frame or line that repeats the address shares it.
struct Answer {
  Location location;
  bool in_code = false;
  mutable std::string rendered;  // A printer may cache its text here
};

}  // namespace symres::wine
