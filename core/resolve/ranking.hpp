#pragma once

#include <span>

#include "core/model/location.hpp"
#include "core/model/unit_contents.hpp"

// This header has every rule for choosing among the names of one address. docs/ranking.md states them for
// users.
namespace symres {

// Says how names are printed. The last three styles imitate other tools: mangled but without x86's
// decoration, or demangled by LLVM or by GNU, with signatures for inlined calls too.
enum class NameStyle : uint8_t { demangled, linkage, undecorated, as_llvm, as_gnu };

// Returns whether `left` ranks before `right`. It is a strict order over claims that start at one address:
// the first is the name, and the rest are aliases.
bool outranks(const RawSymbol& left, const RawSymbol& right);

// Returns whether a stub at this address is what the other claims there describe, and not a function of the
// program that happens to consist of one jump.
bool stub_explains(const RawSymbol& stub, std::span<RawSymbol* const> others);

// Returns whether a table's claim is for the function that debug information calls `function`.
bool names_same_function(const FunctionName& function, const RawSymbol& claim);

// Fills in the name, linkage name, aliases, binding and version. `claims` are in rank order, and
// `function`, which outranks them all, may be null.
void name_symbol(const FunctionName* function, std::span<const RawSymbol> claims, NameStyle style,
                 Symbol& symbol);

// Returns a name as `style` prints it.
std::string spell(const RawName& name, NameStyle style);
// Returns the name to print for an inlined call. It has no signature, because a PDB records none.
std::string spell_inlined(const FunctionName& function, NameStyle style);

}  // namespace symres
