#include "core/resolve/symbol_query.hpp"

#include <algorithm>

namespace symres {

Result<SymbolQuery> parse_symbol_query(const std::string& text, const AddressSpace& space) {
  const size_t bang = text.find('!');
  const bool is_operator =
      bang != std::string::npos && std::string_view(text).substr(0, bang).ends_with("operator");
  const bool in_glob = bang != std::string::npos && bang > 0 && text[bang - 1] == '[';
  const bool names_module = bang != std::string::npos && !is_operator && !in_glob;
  const std::string module = names_module ? text.substr(0, bang) : "*";
  SymbolQuery query{space.named(module), names_module ? text.substr(bang + 1) : text};
  if (query.modules.empty()) {
    for (const PlacedModule& candidate : space.modules()) {
      if (matches_glob(to_lower(module), to_lower(candidate.description().name)))
        query.modules.push_back(&candidate);
    }
  }
  if (query.modules.empty()) return fail("there is no module named {}", module);
  std::ranges::stable_sort(query.modules, {}, &PlacedModule::base);
  return query;
}

}  // namespace symres
