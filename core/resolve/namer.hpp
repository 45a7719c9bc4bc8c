#pragma once

#include <unordered_set>

#include "core/resolve/module_tables.hpp"
#include "core/resolve/ranking.hpp"

namespace symres {

// Wine's exported functions begin with a few bytes for hot-patching, which their DWARF leaves out.
inline constexpr uint64_t kLongestHookPrologue = 8;

// Makes a module's answers from its tables, in one style. Each symbol, name and path is spelled once.
class Namer {
 public:
  Namer(ModuleTables& tables, const DebugSources& sources, const Layout& layout, NameStyle style)
      : tables_(tables), sources_(sources), layout_(layout), style_(style) {}

  // Sets the location's symbol, frames, hint and Thumb state.
  void name(ModuleOffset offset, Location& location);
  [[nodiscard]] uint64_t memory_size() const { return memory_size_; }

 private:
  // Owns the symbols and strings that locations point into.
  struct Spellings {
    std::deque<Symbol> symbols;
    StringPool strings;
  };
  // Caches one unit's spellings by the unit's own numbers. A null item is not spelled yet.
  struct UnitSpellings {
    std::vector<const Symbol*> functions;
    std::vector<std::string_view> inlined;
    std::vector<std::string_view> files;
  };
  struct Hit {
    const UnitTable* unit = nullptr;
    UnitSpellings* spellings = nullptr;
    Source source = Source::dwarf;
    UnitTable::Place place;
    bool may_be_variable = false;
  };

  Hit find(ModuleOffset offset);
  const Symbol* function_at(const Hit& hit);
  const Symbol* symbol_at(ModuleOffset offset, const Hit& hit);
  void add_frames(const Hit& hit, Location& location);
  std::string_view inlined_name(const Hit& hit, uint32_t number);
  std::string_view file_name(const Hit& hit, uint32_t number);
  const Symbol* keep(Symbol symbol);
  std::string_view keep(std::string text);

  ModuleTables& tables_;
  const DebugSources& sources_;
  const Layout& layout_;
  NameStyle style_;
  std::shared_ptr<Spellings> spellings_ = std::make_shared<Spellings>();
  std::unordered_map<const UnitTable*, UnitSpellings> of_unit_;
  std::pair<const UnitTable*, UnitSpellings*> last_unit_;
  std::unordered_map<const SymbolTable*, std::unordered_map<uint64_t, const Symbol*>> of_table_;
  // These caches span all units, since units repeat names and paths.
  std::unordered_map<std::string_view, std::string_view> demangled_;
  std::unordered_set<std::string_view> texts_;
  std::unordered_map<uint64_t, std::string_view> hints_;
  uint64_t memory_size_ = 0;
};

}  // namespace symres
