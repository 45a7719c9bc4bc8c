#pragma once

#include "core/companion/unit_output.hpp"
#include "core/resolve/symbol_table.hpp"

// A thunk passes a call on to a function of the same name. These functions keep debuggers from stopping in
// one.
namespace symres::companion {

// Returns the table's entries, with every thunk marked as a stub.
std::vector<SymbolTable::Entry> entries_with_thunks(const SymbolTable& table, const Image& image);

// Returns the runs of consecutive thunks. GDB steps through any section called .plt.
std::vector<OffsetRange> runs_of_thunks(const std::vector<SymbolTable::Entry>& entries);

// Writes a unit that gives thunks the line number 0, through which LLDB steps.
void write_thunk_unit(const std::vector<SymbolTable::Entry>& entries, UnitOutput& out);

}  // namespace symres::companion
