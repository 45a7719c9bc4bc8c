#pragma once

#include <functional>
#include <span>

#include "core/input/byte_source.hpp"

namespace symres {

// Passes the lines of a source to `take` as they arrive, as many at a time as there are, and without their
// line ends. It never waits for more input while it holds a whole line. It fails at a line of more than 64
// MiB, and stops when `take` returns false.
Result<void> read_line_batches(ByteSource& source,
                               const std::function<bool(std::span<const std::string_view>)>& take,
                               std::string_view line_ends = "\n");

}  // namespace symres
