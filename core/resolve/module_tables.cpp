#include "core/resolve/module_tables.hpp"

#include <set>

#include "core/base/parallel.hpp"
#include "core/dwarf/frame_table.hpp"

// An index is a directory and its blocks: the two symbol tables, then for each source its map and its units.
namespace symres {
namespace {

constexpr size_t kSymbolsBlock = 0;
constexpr size_t kVariablesBlock = 1;
constexpr size_t kFirstMapBlock = 2;

// Returns the table that `read` builds. A table from a file that has changed meanwhile could mix two builds,
// and is dropped.
template <typename Read>
Blob guarded(DebugSources& sources, Read read) {
  try {
    Blob table = read();
    return sources.check_for_changes() ? Blob() : table;
  } catch (const std::bad_alloc&) {
    sources.report("there is not enough memory to read all of it, so names and lines may be missing");
    return {};
  }
}

}  // namespace

ModuleTables::ModuleTables(const Image& image, DebugSources& sources, Packed index)
    : image_(image), sources_(sources), index_(std::move(index)) {
  Unpacker(index_).take(directory_);
}

Packed ModuleTables::block(size_t number) const {
  const Block found = directory_[number];
  return index_.part(found.offset, found.size);
}

Packed ModuleTables::keep_built(Blob table) {
  built_size_ += table.bytes().size();
  return {std::move(table)};
}

Blob ModuleTables::build_symbols(bool with_variables, std::optional<OffsetRange> window) const {
  const auto pack = [&](bool with_sources) {
    SymbolClaims claims{.window = window};
    if (with_sources) sources_.claim_symbols(claims, with_variables);
    image_.claim_loader_tables(claims);
    dwarf::claim_eh_frame_bounds(image_, claims);
    return SymbolTable::pack(image_, std::move(claims));
  };
  Blob table = guarded(sources_, [&] { return pack(true); });
  if (table.bytes().empty()) table = pack(false);
  return image_.has_changed() ? Blob() : table;
}

Blob ModuleTables::build_unit(UnitRef unit, bool only_part) const {
  DebugInfo& info = *unit.units->info;
  const DebugInfo::UnitId id = unit.units->facts[unit.number].id;
  return guarded(sources_, [&] {
    return UnitTable::pack(
        FlattenedUnit(only_part ? info.read_part_of_unit(id, offsets_of_parts_) : info.read_unit(id)));
  });
}

Blob ModuleTables::build_map(DebugInfo& info) const {
  return guarded(sources_, [&] {
    const RangeMap<DebugInfo::UnitId> map = info.read_unit_map();
    std::unordered_map<DebugInfo::UnitId, uint64_t> numbers;
    std::vector<UnitRange> ranges;
    std::vector<UnitFacts> facts;
    for (const auto& [range, id] : map.entries()) {
      const uint64_t number = numbers.try_emplace(id, facts.size()).first->second;
      if (number == facts.size()) facts.push_back({id});
      facts[number].code_size += range.size();
      if (!ranges.empty() && ranges.back().unit == number) {
        ranges.back().range.end = range.end;  // The unit itself knows its gaps.
      } else {
        ranges.push_back({range, number});
      }
    }
    return Packer().add(ranges).add(facts).finish();
  });
}

const SymbolTable& ModuleTables::symbols() {
  if (!symbols_)
    symbols_.emplace(image_, is_indexed() ? block(kSymbolsBlock) : keep_built(build_symbols(false)));
  return *symbols_;
}

const SymbolTable& ModuleTables::symbols_with_variables() {
  if (!sources_.has(Source::pdb)) return symbols();
  if (!symbols_with_variables_) {
    const bool is_saved = directory_[kVariablesBlock].size != 0;
    symbols_with_variables_.emplace(image_,
                                    is_saved ? block(kVariablesBlock) : keep_built(build_symbols(true)));
  }
  return *symbols_with_variables_;
}

std::vector<ModuleTables::Units>& ModuleTables::units() {
  if (units_) return *units_;
  units_.emplace();
  size_t next_block = kFirstMapBlock;
  for (const auto& info : sources_.debug_info()) {
    Packed map = is_indexed() ? block(next_block) : keep_built(build_map(*info));
    Units& added = units_->emplace_back(Units{info.get(), next_block, std::move(map)});
    Unpacker(added.map).take(added.ranges, added.facts);
    next_block += 1 + added.facts.size();
  }
  return *units_;
}

std::optional<ModuleTables::UnitRange> ModuleTables::range_at(const Units& units, ModuleOffset offset) {
  const UnitRange found = units.ranges[units.ranges.count_while(
      [offset](const UnitRange& next) { return next.range.end <= offset; })];
  return found.range.contains(offset) ? std::optional(found) : std::nullopt;
}

const UnitTable& ModuleTables::table_of(Units& units, uint64_t number) {
  if (const auto known = units.tables.find(number); known != units.tables.end()) return known->second;
  Packed table =
      is_indexed() ? block(units.first_block + 1 + number) : keep_built(build_unit({&units, number}));
  return units.tables.emplace(number, std::move(table)).first->second;
}

const UnitTable* ModuleTables::unit_at(size_t source, ModuleOffset offset) {
  Units& all = units()[source];
  if (all.last_range.contains(offset)) return all.last_table;
  const auto found = range_at(all, offset);
  if (!found) return nullptr;
  if (const auto part = all.parts.find(found->unit);
      part != all.parts.end() && std::ranges::binary_search(offsets_of_parts_, offset))
    return &part->second;
  all.last_range = found->range;
  return all.last_table = &table_of(all, found->unit);
}

std::vector<const UnitTable*> ModuleTables::all_units() {
  build_all({});
  std::vector<const UnitTable*> tables;
  for (Units& all : units()) {
    for (uint64_t number = 0; number < all.facts.size(); ++number) tables.push_back(&table_of(all, number));
  }
  return tables;
}

void ModuleTables::prepare(std::span<const ModuleOffset> offsets) {
  if (is_indexed() || offsets.empty()) return;
  // ARM and PPC64 get no window, since a symbol's value there is not its start.
  const Machine machine = image_.architecture().machine;
  const bool is_lone =
      offsets.size() == 1 && !window_symbols_ && machine != Machine::arm && machine != Machine::ppc64;
  constexpr uint64_t kReach = 0x10000;
  const auto window =
      OffsetRange::of_size(offsets.front() - std::min(kReach, offsets.front().value), 2 * kReach);
  // A run often has just one small batch. If more come, whole units pay.
  constexpr size_t kMostForParts = 64;
  const bool only_parts = !symbols_ && !window_symbols_ && offsets.size() <= kMostForParts;
  if (only_parts) {
    offsets_of_parts_.assign(offsets.begin(), offsets.end());
    std::ranges::sort(offsets_of_parts_);
  }
  Blob symbols;
  const auto build_some_units = [&] {
    std::vector<UnitRef> missing;
    for (Units& all : units()) {
      if (all.tables.size() == all.facts.size()) continue;
      std::set<uint64_t> numbers;
      for (const ModuleOffset offset : offsets) {
        const auto found = range_at(all, offset);
        if (found && !all.tables.contains(found->unit) && numbers.insert(found->unit).second)
          missing.push_back({&all, found->unit});
      }
    }
    build(missing, {}, only_parts);
  };
  run_in_parallel(symbols_ ? 1 : 2, [&](size_t job) {
    if (job == 0) build_some_units();
    if (job == 1) symbols = build_symbols(false, is_lone ? std::optional(window) : std::nullopt);
  });
  if (!symbols_) (is_lone ? window_symbols_ : symbols_).emplace(image_, keep_built(symbols));
}

bool ModuleTables::rebuild_if_window_missed() {
  if (!window_symbols_ || !window_symbols_->missed_window()) return false;
  window_symbols_.reset();
  symbols();
  return true;
}

void ModuleTables::build_all(const Progress& progress) {
  if (is_indexed()) return;
  std::vector<UnitRef> missing;
  for (Units& all : units()) {
    for (uint64_t number = 0; number < all.facts.size(); ++number) {
      if (!all.tables.contains(number)) missing.push_back({&all, number});
    }
  }
  build(missing, progress);
}

void ModuleTables::build(const std::vector<UnitRef>& missing, const Progress& progress, bool only_parts) {
  const auto is_part = [&](size_t i) { return only_parts && missing[i].units->info->reads_parts(); };
  std::vector<Blob> built(missing.size());
  run_in_parallel(missing.size(), [&](size_t i) { built[i] = build_unit(missing[i], is_part(i)); }, progress);
  for (size_t i = 0; i < missing.size(); ++i) {
    Units& all = *missing[i].units;
    (is_part(i) ? all.parts : all.tables).emplace(missing[i].number, keep_built(built[i]));
  }
}

bool ModuleTables::is_partly_indexed() const {
  return is_indexed() && sources_.has(Source::pdb) && directory_[kVariablesBlock].size == 0;
}

bool ModuleTables::is_worth_saving() const {
  constexpr uint64_t kSmallestWorthwhile = uint64_t{1} << 20;
  constexpr double kMost = 0.9;
  if (is_indexed() || !units_ || built_size_ < kSmallestWorthwhile) return false;
  double code = 0;
  double code_read = 0;
  for (const Units& all : *units_) {
    for (size_t number = 0; number < all.facts.size(); ++number) {
      code += static_cast<double>(all.facts[number].code_size);
      if (all.tables.contains(number)) code_read += static_cast<double>(all.facts[number].code_size);
    }
  }
  return code_read >= kMost * code;
}

std::vector<std::string_view> ModuleTables::pack() {
  const auto bytes_of = [](const Packed& packed) { return packed.blob.bytes().text(); };
  std::vector<std::string_view> pieces = {
      bytes_of(symbols().packed()),
      symbols_with_variables_ ? bytes_of(symbols_with_variables_->packed()) : ""};
  for (Units& all : units()) {
    pieces.push_back(bytes_of(all.map));
    for (uint64_t number = 0; number < all.facts.size(); ++number)
      pieces.push_back(bytes_of(table_of(all, number).packed()));
  }
  std::vector<Block> directory(pieces.size());
  uint64_t offset = Packer().add(directory).finish().bytes().size();
  for (size_t i = 0; i < pieces.size(); offset += pieces[i++].size())
    directory[i] = {offset, pieces[i].size()};
  packed_directory_ = Packer().add(directory).finish();
  pieces.insert(pieces.begin(), packed_directory_.bytes().text());
  return pieces;
}

}  // namespace symres
