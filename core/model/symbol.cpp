#include "core/model/symbol.hpp"

#include <array>

namespace symres {

std::string_view word_for(Source source) {
  constexpr std::array kWords = {"dwarf", "pdb",    "breakpad", "symtab",  "export",
                                 "stub",  "bounds", "perf-map", "kallsyms"};
  return kWords[static_cast<size_t>(source)];
}

std::string_view word_for(SymbolKind kind) {
  constexpr std::array kWords = {"function", "data", "stub"};
  return kWords[static_cast<size_t>(kind)];
}

std::string_view word_for(Binding binding) {
  constexpr std::array kWords = {"global", "weak", "local"};
  return kWords[static_cast<size_t>(binding)];
}

}  // namespace symres
