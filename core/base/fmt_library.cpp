// This file compiles fmt's library part into the program. Its shared library would bring libstdc++'s with it,
// and double the time to start.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace {

// Referring to vformat makes the compiler emit it, and with it all that other files take from the library.
[[gnu::used]] std::string (*const kFormat)(fmt::string_view, fmt::format_args) = &fmt::vformat;

}  // namespace
