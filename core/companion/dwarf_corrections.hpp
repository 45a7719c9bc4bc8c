#pragma once

#include "core/companion/cxx_abi.hpp"
#include "core/companion/dwarf_editor.hpp"
#include "core/companion/dwarf_thread_locals.hpp"
#include "core/cpu/cpu.hpp"

namespace symres::companion {

// Holds the sizes of the prologues that precede their functions' DWARF, by address. Programs can patch these
// instructions.
using PatchablePrologues = std::map<LinkAddress, uint64_t>;

// Makes the edits without which a debugger on Linux would misread one unit of a Windows module's DWARF.
// `image` has the module's code. Returns the prologues that the unit still leaves out.
PatchablePrologues correct_unit(const dwarf::Unit& unit, const Image& image, CxxAbi abi, DwarfReader reader,
                                DwarfThreadLocals& thread_locals, DwarfEditor& editor);

}  // namespace symres::companion
