#pragma once

#include <set>

#include "core/companion/cxx_abi.hpp"
#include "core/companion/variable_writer.hpp"
#include "core/model/debug_info.hpp"

namespace symres::companion {

using UnitMap = RangeMap<DebugInfo::UnitId>;

// Describes one source of debug information that is to be written as DWARF.
struct DwarfConversion {
  DebugInfo& info;
  const UnitMap& map;
  std::span<const UnitMap> earlier;      // The code that other sources have described already
  Declarations* declarations = nullptr;  // Null if only functions and lines are wanted, or known
  std::optional<ThreadStorage> threads;
  std::string module_key;  // Text that no other module has
  CxxAbi abi = CxxAbi::msvc;
};

// Writes the source's units one at a time, and then its types. Returns its source files.
std::set<std::string> write_dwarf(const DwarfConversion& conversion, UnitOutput& out,
                                  const Progress& progress);

}  // namespace symres::companion
