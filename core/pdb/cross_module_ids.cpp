#include "core/pdb/cross_module_ids.hpp"

#include "core/base/text.hpp"
#include "core/pdb/module_lines.hpp"

namespace symres::pdb {

// An imported id has its top bit set, the number of a list of imports in the next 11 bits, and a position in
// that list in the rest. A list holds the other module's name, a count, and ids that are local to that
// module.
uint32_t CrossModuleIds::resolve(uint32_t id, Bytes subsections) {
  if (id >> 31 == 0) return id;
  const uint32_t position = id & 0xfffff;
  Bytes list;
  for_each_subsection(subsections, llvm::codeview::DebugSubsectionKind::CrossScopeImports,
                      [&](Bytes body) { list = body; });
  for (uint32_t skipped = 0; skipped < ((id >> 20) & 0x7ff) && !list.empty(); ++skipped)
    list = list.slice(8 + (uint64_t{list.u32(4)} * 4));
  if (position >= list.u32(4) || !list.holds(8 + (position * 4), 4)) return 0;

  const std::scoped_lock guard(lock_);
  const auto& exports = exports_of(names_.c_string(list.u32(0)));
  const auto found = exports.find(list.u32(8 + (position * 4)));
  return found == exports.end() ? 0 : found->second;
}

const std::unordered_map<uint32_t, uint32_t>& CrossModuleIds::exports_of(std::string_view module_name) {
  const auto [known, added] = exports_.try_emplace(module_name);
  const auto has_name = [&](const ModuleStream& module) {
    return equal_ignoring_case(module.name, module_name);
  };
  // Two libraries can each hold an object file of this name, and then either could be meant.
  if (!added || std::ranges::count_if(pdb_.modules, has_name) != 1) return known->second;
  const Blob subsections = read_subsections(pdb_, *std::ranges::find_if(pdb_.modules, has_name));
  for_each_subsection(subsections.bytes(), llvm::codeview::DebugSubsectionKind::CrossScopeExports,
                      [&](Bytes pairs) {
                        for (uint64_t at = 0; pairs.holds(at, 8); at += 8)
                          known->second.emplace(pairs.u32(at), pairs.u32(at + 4));
                      });
  return known->second;
}

}  // namespace symres::pdb
