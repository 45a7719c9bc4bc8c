#include "wine-support/modules/dynamic_type.hpp"

#include <set>

#include "core/names/debugger_spelling.hpp"
#include "core/names/demangle.hpp"

namespace symres::wine {
namespace {

constexpr std::string_view kFunctionTable = "??_7";
constexpr std::string_view kBaseTable = "??_8";
constexpr std::string_view kLocator = "??_R4";

// Returns the class of a vftable, a vbtable or a complete object locator, from its mangled name.
std::string class_of(std::string_view mangled) {
  const std::string name = demangled({mangled});
  const size_t start = name.starts_with("const ") ? 6 : 0;
  const size_t end = std::min({name.find("::`vftable'"), name.find("::`vbtable'"), name.find("::`RTTI")});
  return end == std::string::npos ? "" : debugger_spelling(std::string_view(name).substr(start, end - start));
}

// Returns the classes of the symbols that start at `offset` and whose mangled names start with `prefix`.
std::set<std::string> classes_at(const SymbolTable& table, ModuleOffset offset, std::string_view prefix) {
  std::set<std::string> classes;
  const auto nearest = table.nearest_before(offset);
  const auto entry = table.find(offset);
  std::vector<RawSymbol> claims = entry ? table.claims_of(*entry) : std::vector<RawSymbol>();
  if (nearest) claims.push_back(*nearest);
  for (const RawSymbol& claim : claims) {
    if (claim.start == offset && claim.name.text.starts_with(prefix))
      classes.insert(class_of(claim.name.text));
  }
  return classes;
}

// Returns whether the class has one vftable and no virtual bases, so that the pointer starts the object. The
// tables of its bases would have longer names that start alike.
bool has_single_table(const SymbolTable& table, ModuleOffset offset) {
  const auto entry = table.find(offset);
  for (const RawSymbol& own : entry ? table.claims_of(*entry) : std::vector<RawSymbol>()) {
    constexpr std::string_view kOnlyTable = "6B@";
    if (!own.name.text.starts_with(kFunctionTable) || !own.name.text.ends_with(kOnlyTable)) continue;
    const std::string_view mangled_class = own.name.text.substr(
        kFunctionTable.size(), own.name.text.size() - kFunctionTable.size() - kOnlyTable.size());
    const std::string base_table = fmt::format("{}{}7B", kBaseTable, mangled_class);
    for (size_t i = 0; i < table.claim_count(); ++i) {
      if (table.claim(i).name.text.starts_with(base_table)) return false;
    }
    return true;
  }
  return false;
}

}  // namespace

Result<DynamicType> dynamic_type_at(RuntimeAddress address, Memory& memory, const AddressSpace& space) {
  for (const PlacedModule& placed : space.modules()) {
    if (placed.description().format != Format::pe) continue;
    // The pointer's size is that of the module which it leads to.
    const auto leads_here = [&](unsigned width) {
      return placed.holds({memory.read_integer(address, width).value_or(0)}) && placed.open() &&
             placed.open()->module->image().architecture().address_size == width;
    };
    const unsigned word = leads_here(8) ? 8 : 4;
    if (!leads_here(word)) continue;

    const RuntimeAddress vftable{*memory.read_integer(address, word)};
    const SymbolTable& table = placed.open()->module->table();
    const std::set<std::string> classes = classes_at(table, placed.offset_of(vftable), kFunctionTable);
    if (classes.size() > 1)
      return fail("the linker has folded the vftables of {}, so the object may be of any of them",
                  join({classes.begin(), classes.end()}, " and "));
    if (classes.empty() || classes.begin()->empty()) break;

    DynamicType type{*classes.begin(), placed.description().name};
    // With RTTI, a locator precedes the table. It holds a version, the pointer's offset in the object, and
    // where a constructor keeps a further displacement.
    const RuntimeAddress locator{memory.read_integer(vftable - word, word).value_or(0)};
    if (placed.holds(locator) && classes_at(table, placed.offset_of(locator), kLocator).contains(type.name)) {
      const uint64_t offset = memory.read_integer(locator + 4, 4).value_or(0);
      const uint64_t slot = memory.read_integer(locator + 8, 4).value_or(0);
      type.start = address - offset -
                   (slot == 0 ? 0 : sign_extend(memory.read_integer(address - slot, 4).value_or(0), 32));
    } else if (has_single_table(table, placed.offset_of(vftable))) {
      type.start = address;
    }
    return type;
  }
  if (!memory.read_integer(address, 4)) return fail("{} cannot be read", hex(address.value));
  return fail("{} holds no pointer to a vftable that a PDB or an export names", hex(address.value));
}

}  // namespace symres::wine
