#pragma once

#include "core/model/symbol.hpp"

namespace symres {

// Holds a name that a running system gives to code which has no file: a JIT's method, or a function of the
// kernel.
struct ListedSymbol {
  RuntimeRange range;
  std::string_view name;
  std::string_view module;
  RuntimeAddress module_base;
  std::optional<Binding> binding;
};

}  // namespace symres
