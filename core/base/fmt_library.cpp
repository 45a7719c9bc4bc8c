// The compiled part of fmt. Its shared library would bring libstdc++'s with it, and double the time to start.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace {

// Using it makes the compiler emit it, and all that other files take from the library.
[[gnu::used]] std::string (*const kFormat)(fmt::string_view, fmt::format_args) = &fmt::vformat;

}  // namespace
