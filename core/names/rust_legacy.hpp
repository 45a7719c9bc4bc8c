#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace symres {

// Demangles a name in Rust's legacy mangling, or returns nothing if it is not of that form. The form is a C++
// nested name whose parts hold escapes and whose last part is a hash. LLVM reads it as C++ and leaves both
// in.
std::optional<std::string> demangle_legacy_rust(std::string_view name);

}  // namespace symres
