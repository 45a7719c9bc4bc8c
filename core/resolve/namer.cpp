#include "core/resolve/namer.hpp"

#include "core/base/limits.hpp"

namespace symres {
namespace {

Symbol symbol_from_table(const SymbolTable& table, const SymbolTable::Entry& entry, NameStyle style) {
  Symbol symbol{.start = entry.range.begin, .entry = entry.entry, .kind = entry.kind};
  if (entry.exact) symbol.size = entry.range.size();
  const std::vector<RawSymbol> claims = table.claims_of(entry);
  if (!claims.empty()) symbol.source = claims.front().source;
  name_symbol(nullptr, claims, style, symbol);
  return symbol;
}

Symbol symbol_from_debug_info(DebugFunction function, Source source, const SymbolTable& table,
                              NameStyle style) {
  const auto entry = table.find(function.range.begin);
  std::vector<RawSymbol> claims;
  if (entry && function.range.begin - entry->range.begin <= kLongestHookPrologue)
    claims = table.claims_of(*entry);
  if (!claims.empty() && entry->range.begin != function.range.begin) {
    if (std::ranges::any_of(claims,
                            [&](const RawSymbol& c) { return names_same_function(function.name, c); })) {
      if (function.entry == function.range.begin) function.entry = entry->range.begin;
      function.range.begin = entry->range.begin;
    } else {
      claims.clear();
    }
  }
  // A separated part has no symbols of its own in a PDB.
  if (claims.empty() && function.entry != function.range.begin) {
    if (const auto main = table.find(function.entry); main && main->range.begin == function.entry)
      claims = table.claims_of(*main);
  }
  Symbol symbol{.start = function.range.begin,
                .size = function.range.size(),
                .entry = function.entry,
                .source = source,
                .binding = function.binding};
  name_symbol(&function.name, claims, style, symbol);
  return symbol;
}

}  // namespace

void Namer::name(ModuleOffset offset, Location& location) {
  const Hit hit = find(offset);
  if (location.spellings != spellings_) location.spellings = spellings_;
  location.symbol = function_at(hit);
  if (!location.has_name()) {
    if (const Symbol* symbol = symbol_at(offset, hit)) location.symbol = symbol;
  }
  add_frames(hit, location);
  location.thumb = tables_.symbols_or_window().is_thumb(offset);
  location.near.reset();
  if (const auto before =
          location.has_name() ? std::nullopt : tables_.symbols_or_window().nearest_before(offset)) {
    const auto [known, added] = hints_.try_emplace(before->start.value);
    if (added) known->second = keep(spell(before->name, style_));
    location.near = {known->second, offset - before->start};
  }
}

// Finds the unit for `offset` in the first source that has a function there, else in the last that has a
// line.
Namer::Hit Namer::find(ModuleOffset offset) {
  Hit hit;
  for (size_t i = 0; i < sources_.debug_info().size() && hit.place.scope == kNoIndex; ++i) {
    const UnitTable* unit = tables_.unit_at(i, offset);
    if (unit == nullptr) continue;
    hit.may_be_variable |= unit->has_variables_in_code();
    const UnitTable::Place place = unit->find(offset);
    if (place.scope == kNoIndex && !place.position) continue;
    if (unit != last_unit_.first) {
      UnitSpellings& spellings = of_unit_[unit];
      spellings.functions.resize(unit->function_count());
      spellings.inlined.resize(unit->name_count());
      spellings.files.resize(unit->file_count());
      last_unit_ = {unit, &spellings};
    }
    hit = {unit, last_unit_.second, sources_.debug_info()[i]->source(), place, hit.may_be_variable};
  }
  return hit;
}

// Returns the symbol of the hit's function, or null. It has only bounds if the debug information does not
// name it.
const Symbol* Namer::function_at(const Hit& hit) {
  if (hit.place.scope == kNoIndex) return nullptr;
  const Symbol*& symbol = hit.spellings->functions[hit.place.function];
  if (symbol != nullptr) return symbol;
  const DebugFunction function = hit.unit->function(hit.place.function);
  const bool is_named = !function.name.qualified.empty() || !function.name.linkage.empty();
  return symbol =
             keep(is_named ? symbol_from_debug_info(function, hit.source, tables_.symbols_or_window(), style_)
                           : Symbol{.start = function.range.begin,
                                    .size = function.range.size(),
                                    .entry = function.entry});
}

const Symbol* Namer::symbol_at(ModuleOffset offset, const Hit& hit) {
  const SymbolTable* table = &tables_.symbols_or_window();
  auto entry = table->find(offset);
  // The padding between functions is no reason to read all variables.
  if (entry ? entry->kind == SymbolKind::data
            : hit.may_be_variable || table->has_variables_in_code() || !layout_.is_code(offset)) {
    table = &tables_.symbols_with_variables();
    entry = table->find(offset);
  }
  if (!entry) return nullptr;
  const auto [known, added] = of_table_[table].try_emplace(entry->number);
  if (added) known->second = keep(symbol_from_table(*table, *entry, style_));
  return known->second;
}

void Namer::add_frames(const Hit& hit, Location& location) {
  constexpr size_t kUsualDepth = 8;
  std::vector<Frame>& frames = location.frames;
  frames.clear();
  frames.reserve(kUsualDepth);
  SourcePosition position = hit.place.position.value_or(SourcePosition());
  for (uint32_t scope = hit.place.scope; scope != kNoIndex;) {
    const UnitTable::Call call = hit.unit->scope(scope);
    if (call.parent == kNoIndex) break;
    if (frames.size() == limits::kDeepestInlining) {
      position = {};
      break;
    }
    frames.push_back(
        {inlined_name(hit, call.name), file_name(hit, position.file), position.line, position.column, true});
    position = call.position;
    scope = call.parent;
  }
  const std::string_view function = location.symbol == nullptr ? std::string_view() : location.symbol->name;
  if (!frames.empty() || !function.empty() || position.line != 0)
    frames.push_back({function, file_name(hit, position.file), position.line, position.column});
}

std::string_view Namer::inlined_name(const Hit& hit, uint32_t number) {
  if (number >= hit.spellings->inlined.size()) return {};
  std::string_view& spelled = hit.spellings->inlined[number];
  if (spelled.data() != nullptr) return spelled;
  const FunctionName name = hit.unit->name(number);
  if (!name.linkage.starts_with("_Z")) return spelled = keep(spell_inlined(name, style_));
  const auto [known, added] = demangled_.try_emplace(name.linkage);
  if (added) known->second = keep(spell_inlined(name, style_));
  return spelled = known->second;
}

std::string_view Namer::file_name(const Hit& hit, uint32_t number) {
  if (hit.unit == nullptr || number >= hit.spellings->files.size()) return {};
  std::string_view& path = hit.spellings->files[number];
  return path.data() != nullptr ? path : path = keep(std::string(hit.unit->file(number)));
}

const Symbol* Namer::keep(Symbol symbol) {
  memory_size_ += sizeof symbol + symbol.name.size() + symbol.linkage_name.size();
  for (const std::string& alias : symbol.aliases) memory_size_ += sizeof(std::string) + alias.size();
  return &spellings_->symbols.emplace_back(std::move(symbol));
}

// Keeps one copy of a text. Texts are copied out of the tables, whose file may vanish while a location is in
// use.
std::string_view Namer::keep(std::string text) {
  if (const auto known = texts_.find(text); known != texts_.end()) return *known;
  memory_size_ += sizeof(std::string) + text.size();
  return *texts_.insert(spellings_->strings.keep(std::move(text))).first;
}

}  // namespace symres
