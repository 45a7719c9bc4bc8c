#pragma once

#include <functional>
#include <span>

#include "core/input/byte_source.hpp"

namespace symres {

// Hands over the lines of a source as they arrive, as many at a time as there are, and without their ends. It
// never waits for more while it holds a whole line. It fails at a line of more than 64 MiB. Returning false
// ends the reading.
Result<void> read_line_batches(ByteSource& source,
                               const std::function<bool(std::span<const std::string_view>)>& take,
                               std::string_view line_ends = "\n");

}  // namespace symres
