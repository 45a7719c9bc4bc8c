#include "core/resolve/symbol_table.hpp"

#include <map>

#include "core/x86/function_extent.hpp"

namespace symres {
namespace {

// Visits each of a claim's small fields with its highest value.
template <typename Claim, typename Visit>
void for_each_trait(Claim& claim, Visit visit) {
  visit(claim.kind, SymbolKind::stub);
  visit(claim.name.decoration, Decoration::x86_export);
  visit(claim.extent, Extent::unknown);
  visit(claim.binding, Binding::local);
  visit(claim.source, Source::bounds);
  for (auto* flag : {&claim.typed, &claim.thumb, &claim.resolver, &claim.ordinal, &claim.old_version})
    visit(*flag, true);
}

constexpr unsigned kTraitBits = 3;

uint32_t pack_traits(const RawSymbol& claim) {
  uint32_t word = 0;
  unsigned shift = 0;
  for_each_trait(claim, [&](auto value, auto) {
    word |= static_cast<uint32_t>(value) << std::exchange(shift, shift + kTraitBits);
  });
  return word;
}

void unpack_traits(uint32_t word, RawSymbol& claim) {
  for_each_trait(claim, [&]<typename T>(T& value, T highest) {
    value = static_cast<T>(std::min(word % (1U << kTraitBits), static_cast<uint32_t>(highest)));
    word >>= kTraitBits;
  });
}

// Returns the number of the item whose range holds the offset.
template <typename T>
std::optional<size_t> holder_of(const PackedArray<T>& items, ModuleOffset offset) {
  const size_t number = items.count_while([offset](const T& item) { return item.range.end <= offset; });
  return items[number].range.contains(offset) ? std::optional(number) : std::nullopt;
}

}  // namespace

Blob SymbolTable::pack(const Image& image, SymbolClaims claims) {
  const MergedClaims merged = merge_claims(image, claims);
  TextPacker characters;
  std::vector<Ending> endings(1);
  std::map<std::pair<std::string_view, std::string_view>, uint32_t> ending_numbers;
  std::vector<PackedClaim> packed;
  packed.reserve(merged.symbols.size());
  for (const RawSymbol* claim : merged.symbols) {
    packed.push_back({claim->start, claim->size, characters.add(claim->name.text), 0, pack_traits(*claim)});
    if (claim->name.suffix.empty() && claim->version.empty()) continue;
    const auto [known, added] = ending_numbers.try_emplace({claim->name.suffix, claim->version},
                                                           static_cast<uint32_t>(endings.size()));
    if (added) endings.push_back({characters.add(claim->name.suffix), characters.add(claim->version)});
    packed.back().ending = known->second;
  }
  const auto converted = [](const auto& items, auto convert) {
    std::vector<decltype(convert(*items.begin()))> all;
    all.reserve(items.size());
    for (const auto& item : items) all.push_back(convert(item));
    return all;
  };
  const std::vector<Head> head = {{merged.complete, claims.has_variables_in_code ? 1U : 0U}};
  const auto entry_at =
      converted(merged.entry_at.entries(), [](const auto& e) { return Numbered{e.range, e.value}; });
  const auto bounds = converted(merged.bounds.entries(),
                                [](const auto& e) { return Bounds{e.range, e.value.range, e.value.entry}; });
  const auto modes =
      converted(claims.instruction_sets, [](auto c) { return ModeChange{c.start, c.thumb ? 1U : 0U}; });
  Packer packer;
  packer.add(head).add(packed).add(endings).add(merged.entries).add(entry_at).add(bounds).add(modes);
  return packer.add(characters).finish();
}

SymbolTable::SymbolTable(const Image& image, Packed packed) : image_(image), packed_(std::move(packed)) {
  PackedArray<Head> head;
  Unpacker(packed_).take(head, claims_, endings_, entries_, entry_at_, bounds_, instruction_sets_,
                         characters_);
  head_ = head[0];
}

RawSymbol SymbolTable::claim(size_t number) const {
  const PackedClaim packed = claims_[number];
  const Ending ending = endings_[packed.ending];
  RawSymbol claim{.name = {.text = packed.name.in(characters_), .suffix = ending.suffix.in(characters_)},
                  .start = packed.start,
                  .size = packed.size,
                  .version = ending.version.in(characters_)};
  unpack_traits(packed.traits, claim);
  return claim;
}

std::vector<RawSymbol> SymbolTable::claims_of(const Entry& entry) const {
  std::vector<RawSymbol> claims;
  const size_t end = std::min(entry.first_claim + entry.claim_count, claims_.size());
  for (size_t i = entry.first_claim; i < end; ++i) claims.push_back(claim(i));
  return claims;
}

size_t SymbolTable::claims_before(ModuleOffset offset) const {
  return claims_.count_while([offset](const PackedClaim& claim) { return claim.start < offset; });
}

SymbolTable::Entry SymbolTable::proven_part_of(uint64_t number) const {
  const MergedClaims::Entry stored = entries_[number];
  RawSymbol best;
  unpack_traits(claims_[stored.first_symbol].traits, best);
  Entry entry{number,    stored.range,        stored.range.begin, stored.is_exact != 0,
              best.kind, stored.first_symbol, stored.symbol_count};
  if (entry.exact || entry.range.size() == 1) return entry;
  const auto [known, added] = proven_lengths_.try_emplace(number, 1);
  const Machine machine = image_.machine_at(entry.range.begin);
  if (added && (machine == Machine::x86 || machine == Machine::x86_64)) {
    const Bytes code = image_.bytes_at(entry.range.begin).slice(0, entry.range.size());
    const uint64_t length = x86::proven_length(code, entry.range.begin.value, machine);
    if (length > 1 && !image_.has_changed()) known->second = length;
  }
  entry.range.end = entry.range.begin + known->second;
  return entry;
}

std::optional<SymbolTable::Entry> SymbolTable::find_named(ModuleOffset offset) const {
  const auto candidate = holder_of(entry_at_, offset);
  if (!candidate) return std::nullopt;
  const Entry entry = proven_part_of(entry_at_[*candidate].number);
  rely_on(entry.range.begin);
  return entry.range.contains(offset) ? std::optional(entry) : std::nullopt;
}

std::optional<SymbolTable::Entry> SymbolTable::find(ModuleOffset offset) const {
  rely_on(offset);
  if (auto named = find_named(offset)) return named;
  const auto number = holder_of(bounds_, offset);
  if (!number) return std::nullopt;
  const Bounds bounds = bounds_[*number];
  Entry entry{entries_.size() + *number, bounds.whole, bounds.entry};
  rely_on(bounds.entry);
  // A part that the unwind table chains to a function is that function.
  if (bounds.entry != bounds.whole.begin) {
    entry.first_claim = claims_before(bounds.entry);
    entry.claim_count = std::max(claims_before(bounds.entry + 1), entry.first_claim) - entry.first_claim;
    if (entry.claim_count != 0) entry.kind = claim(entry.first_claim).kind;
  }
  return entry;
}

std::vector<SymbolTable::Entry> SymbolTable::entries() const {
  std::vector<Entry> all;
  all.reserve(entries_.size());
  for (size_t i = 0; i < entries_.size(); ++i) all.push_back(proven_part_of(i));
  for (size_t i = 0; i < bounds_.size(); ++i) {
    const auto entry = find(bounds_[i].range.begin);
    if (entry && entry->number >= entries_.size()) all.push_back(*entry);
  }
  radix_sort(all, [](const Entry& entry) { return entry.range.begin.value; });
  return all;
}

std::optional<RawSymbol> SymbolTable::nearest_before(ModuleOffset offset) const {
  size_t after = claims_before(offset + 1);
  while (after != 0 && claim(after - 1).ordinal) --after;
  const ModuleOffset start = claims_[after - 1].start;
  rely_on(offset);
  rely_on(start);
  if (after == 0 || image_.layout().section_at(start) != image_.layout().section_at(offset))
    return std::nullopt;
  return claim(claims_before(start));
}

bool SymbolTable::is_thumb(ModuleOffset offset) const {
  if (image_.architecture().machine != Machine::arm || !image_.layout().is_code(offset)) return false;
  const auto within = find(offset);
  if (within && within->kind == SymbolKind::data) return false;
  if (image_.format() == Format::pe) return true;  // Windows runs no other ARM code.
  const bool typed = within && within->claim_count != 0 && claim(within->first_claim).typed;
  const ModuleOffset earliest =
      typed ? within->range.begin + 1 : image_.layout().section_at(offset)->range.begin;
  const size_t after =
      instruction_sets_.count_while([offset](ModeChange change) { return change.start <= offset; });
  if (after != 0 && instruction_sets_[after - 1].start >= earliest)
    return instruction_sets_[after - 1].thumb != 0;
  return typed && claim(within->first_claim).thumb;
}

}  // namespace symres
