#pragma once

#include "core/resolve/module.hpp"

namespace symres {

// Returns the starts of the functions and objects that have this name, in address order. A name may be given
// mangled, demangled, without its signature or as name@VERSION. If none has exactly that name, the pattern is
// tried as a glob.
std::vector<ModuleOffset> find_symbols(Module& module, const std::string& pattern);

struct NamedCode {
  OffsetRange range;
  std::string name;  // sub_OFFSET where none is proven
};

// Returns every part of every function, in address order and without overlaps.
std::vector<NamedCode> list_code(Module& module, NameStyle style);

}  // namespace symres
