#include "core/model/unit_table.hpp"

#include <unordered_map>

namespace symres {
namespace {

// A source position is packed into one word. Zero stands for none, and a number that does not fit is stored
// as unknown.
constexpr unsigned kLineBits = 27;
constexpr unsigned kColumnBits = 16;
constexpr unsigned kFileBits = 20;

uint64_t pack_position(SourcePosition position) {
  const auto fitted = [](uint64_t value, unsigned bits) { return value >> bits == 0 ? value : 0; };
  const uint64_t file = fitted(uint64_t{position.file} + 1, kFileBits);
  return (((((uint64_t{1} << kFileBits) | file) << kColumnBits) | fitted(position.column, kColumnBits))
          << kLineBits) |
         fitted(position.line, kLineBits);
}

SourcePosition unpack_position(uint64_t word) {
  const auto field = [word](unsigned shift, unsigned bits) {
    return static_cast<uint32_t>((word >> shift) & ((uint64_t{1} << bits) - 1));
  };
  return {field(kLineBits + kColumnBits, kFileBits) - 1, field(0, kLineBits), field(kLineBits, kColumnBits)};
}

// Turns disjoint ranges in address order into rows, with a default one for each gap.
template <typename Row>
struct RowList {
  void add(OffsetRange range, Row row) {
    if (range.end.value - origin > UINT32_MAX) return;
    const auto begin = static_cast<uint32_t>(range.begin.value - origin);
    const auto end = static_cast<uint32_t>(range.end.value - origin);
    if (!starts.empty() && starts.back() == begin) {
      starts.pop_back();
      rows.pop_back();
    }
    if (rows.empty() || std::memcmp(&rows.back(), &row, sizeof row) != 0) {
      starts.push_back(begin);
      rows.push_back(row);
    }
    starts.push_back(end);
    rows.emplace_back();
  }

  uint64_t origin = 0;
  std::vector<uint32_t> starts;
  std::vector<Row> rows;
};

template <typename Row>
Row row_at(const PackedArray<uint32_t>& starts, const PackedArray<Row>& rows, uint64_t at) {
  constexpr size_t kAhead = 96;
  const size_t next = starts.count_while([at](uint32_t start) { return start <= at; });
  starts.prefetch(next, kAhead);
  rows.prefetch(next, kAhead);
  return rows[next - 1];
}

}  // namespace

class UnitTable::Builder {
 public:
  explicit Builder(const FlattenedUnit& unit) : unit_(unit), file_numbers_(unit.files.size(), kNoIndex) {}

  Blob build() {
    uint64_t origin = UINT64_MAX;
    if (!unit_.positions.entries().empty()) origin = unit_.positions.entries().front().range.begin.value;
    if (!unit_.innermost_scopes.entries().empty())
      origin = std::min(origin, unit_.innermost_scopes.entries().front().range.begin.value);
    const std::vector<Head> head = {{origin, unit_.has_variables_in_code ? 1U : 0U}};

    RowList<uint64_t> lines{origin};
    lines.starts.reserve(unit_.positions.entries().size() + 1);
    lines.rows.reserve(lines.starts.capacity());
    for (const auto& [range, position] : unit_.positions.entries()) lines.add(range, packed(position));
    scopes_.reserve(unit_.scopes.size());
    for (const Scope& scope : unit_.scopes)
      scopes_.push_back({number_of(scope.name), scope.parent, packed(scope.call)});
    const RowList<ScopeRow> scope_rows = rows_of_scopes(origin);

    Packer packer;
    packer.add(head).add(lines.starts).add(lines.rows).add(scope_rows.starts).add(scope_rows.rows);
    return packer.add(scopes_).add(functions_).add(names_).add(files_).add(characters_).finish();
  }

 private:
  RowList<ScopeRow> rows_of_scopes(uint64_t origin) {
    std::vector<RangeMap<uint32_t>::Entry> part_ranges;
    part_ranges.reserve(unit_.parts.size());
    for (const FlattenedUnit::Part& part : unit_.parts)
      part_ranges.push_back({part.range, add_function(part)});
    const RangeMap<uint32_t> part_at(std::move(part_ranges), [&](uint32_t a, uint32_t b) {
      return unit_.parts[a].scope < unit_.parts[b].scope;
    });

    RowList<ScopeRow> rows{origin};
    auto next_part = part_at.entries().begin();
    for (const auto& [range, scope] : unit_.innermost_scopes.entries()) {
      uint32_t overhang = kNoIndex;
      for (OffsetRange piece = {range.begin, range.begin}; piece.end < range.end; piece.begin = piece.end) {
        while (next_part != part_at.entries().end() && next_part->range.end <= piece.begin) ++next_part;
        const bool has_next = next_part != part_at.entries().end();
        const bool inside = has_next && next_part->range.contains(piece.begin);
        piece.end = range.end;
        if (has_next) piece.end = std::min(range.end, inside ? next_part->range.end : next_part->range.begin);
        const bool is_own = inside && unit_.parts[next_part->value].scope == unit_.function_of[scope];
        // Compilers let inlined code overhang its function's own ranges now and then.
        if (!is_own && overhang == kNoIndex) overhang = add_function({unit_.function_of[scope], range});
        rows.add(piece, {scope, is_own ? next_part->value : overhang});
      }
    }
    return rows;
  }

  uint32_t add_function(const FlattenedUnit::Part& part) {
    const Scope& scope = unit_.scopes[part.scope];
    functions_.push_back(
        {part.range, scope.entry, scopes_[part.scope].name, scope.binding == Binding::global ? 1U : 0U});
    return static_cast<uint32_t>(functions_.size() - 1);
  }

  // Returns a name's number. It compares pointers, since readers give all calls of one function the same
  // views.
  uint32_t number_of(const FunctionName& name) {
    const auto [known, added] = name_numbers_.try_emplace({name.qualified.data(), name.linkage.data()},
                                                          static_cast<uint32_t>(names_.size()));
    if (added) names_.push_back({characters_.add(name.qualified), characters_.add(name.linkage)});
    return known->second;
  }

  // Packs a position and renumbers its file, so that only the files that are used are kept.
  uint64_t packed(SourcePosition position) {
    if (position.file >= file_numbers_.size())
      return pack_position({kNoIndex, position.line, position.column});
    uint32_t& number = file_numbers_[position.file];
    if (number == kNoIndex) {
      number = static_cast<uint32_t>(files_.size());
      files_.push_back(characters_.add(unit_.files[position.file]));
    }
    return pack_position({number, position.line, position.column});
  }

  using NameKey = std::pair<const char*, const char*>;
  struct HashOfName {
    size_t operator()(NameKey key) const noexcept {
      return std::hash<const char*>()(key.first) + (std::hash<const char*>()(key.second) * 31);
    }
  };

  const FlattenedUnit& unit_;
  std::vector<uint32_t> file_numbers_;
  std::unordered_map<NameKey, uint32_t, HashOfName> name_numbers_;
  std::vector<PackedScope> scopes_;
  std::vector<PackedFunction> functions_;
  std::vector<PackedName> names_;
  std::vector<PackedText> files_;
  TextPacker characters_;
};

Blob UnitTable::pack(const FlattenedUnit& unit) { return Builder(unit).build(); }

UnitTable::UnitTable(Packed packed) : packed_(std::move(packed)) {
  PackedArray<Head> head;
  Unpacker(packed_).take(head, line_starts_, line_rows_, scope_starts_, scope_rows_, scopes_, functions_,
                         names_, files_, characters_);
  head_ = head[0];
}

UnitTable::Place UnitTable::find(ModuleOffset offset) const {
  if (offset.value < head_.origin) return {};
  const uint64_t line = row_at(line_starts_, line_rows_, offset.value - head_.origin);
  const ScopeRow row = row_at(scope_starts_, scope_rows_, offset.value - head_.origin);
  Place place{.position = line == 0 ? std::nullopt : std::optional(unpack_position(line))};
  if (row.scope < scopes_.size() && row.function < functions_.size())
    std::tie(place.scope, place.function) = std::pair(row.scope, row.function);
  return place;
}

UnitTable::Call UnitTable::scope(uint32_t number) const {
  const PackedScope scope = scopes_[number];
  return {scope.name, scope.parent < number ? scope.parent : kNoIndex, unpack_position(scope.call)};
}

FunctionName UnitTable::name(uint32_t number) const {
  const PackedName name = names_[number];
  return {name.qualified.in(characters_), name.linkage.in(characters_)};
}

DebugFunction UnitTable::function(uint32_t number) const {
  const PackedFunction function = functions_[number];
  return {name(function.name), function.range, function.entry,
          function.is_global != 0 ? Binding::global : Binding::local};
}

}  // namespace symres
