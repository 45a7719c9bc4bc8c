#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace symres {

// Rust's older mangling is a C++ nested name whose parts hold escapes and whose last part is a
// hash. LLVM reads it as C++ and leaves both in. Nothing if the name is not of that form.
std::optional<std::string> demangle_legacy_rust(std::string_view name);

}  // namespace symres
