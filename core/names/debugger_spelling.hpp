#pragma once

#include <string>
#include <string_view>

namespace symres {

inline constexpr std::string_view kAnonymousNamespace = "(anonymous namespace)";

// Respells a qualified name from a PDB in the canonical form that GDB gives to what the user types, so that
// GDB finds it: `Map<const char *,unsigned __int64>` becomes `Map<char const*, unsigned long long>`.
std::string debugger_spelling(std::string_view name);

}  // namespace symres
