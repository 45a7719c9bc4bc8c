#include "core/model/unit_contents.hpp"

namespace symres {

FlattenedUnit::FlattenedUnit(UnitContents contents)
    : files(std::move(contents.files)),
      scopes(std::move(contents.scopes)),
      function_of(scopes.size()),
      positions(std::move(contents.lines)),
      has_variables_in_code(contents.has_variables_in_code),
      strings(std::move(contents.strings)) {
  for (uint32_t i = 0; i < scopes.size(); ++i)
    function_of[i] = scopes[i].parent == kNoIndex ? i : function_of[scopes[i].parent];
  for (const auto& [range, scope] : contents.scope_ranges) {
    if (scopes[scope].parent == kNoIndex) parts.push_back({scope, range});
  }
  // Of functions folded into one, the first holds the code, as its lines do. Inside a function,
  // a scope follows those it was inlined into.
  innermost_scopes = {std::move(contents.scope_ranges), [&](uint32_t a, uint32_t b) {
                        return function_of[a] == function_of[b] ? a > b : function_of[a] < function_of[b];
                      }};
}

}  // namespace symres
