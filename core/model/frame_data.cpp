#include "core/model/frame_data.hpp"

#include <fmt/core.h>

namespace symres {

std::string frameless_program(uint32_t locals_size, bool uses_ebp) {
  const std::string program = "$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + =";
  // Where ebp is an ordinary register, MSVC pushes it second, below the locals.
  return uses_ebp ? fmt::format("{} $ebp $T0 {} - ^ =", program, uint64_t{locals_size} + 8) : program;
}

}  // namespace symres
