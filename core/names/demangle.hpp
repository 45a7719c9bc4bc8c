#pragma once

#include <string>

#include "core/model/symbol.hpp"

namespace symres {

// Itanium C++, MSVC C++ or Rust.
bool is_mangled(const RawName& name);

// Without x86's decoration, and otherwise as the compiler spelled it.
std::string_view undecorated(const RawName& name);

// For people: `eng::sum(eng::Mesh const&)`. A name that cannot be demangled is only undecorated.
std::string demangled(const RawName& name);

// The same in the spelling of GNU's tools, where it is of the Itanium ABI.
std::string demangled_as_gnu(const RawName& name);

// The qualified name alone: `eng::sum`.
std::string without_signature(const RawName& name);

// At each `::` that is not inside brackets, quotes or an operator's name. There is at least one part.
std::vector<std::string_view> split_qualified(std::string_view qualified);

// Compilers and demanglers spell one qualified name in different ways. These reduce it to a form
// that can be compared: the first keeps template arguments, the second drops them too.
std::string comparable_name(std::string_view qualified);
std::string comparable_outline(std::string_view qualified);

}  // namespace symres
