#include "core/resolve/symbol_table.hpp"

#include "core/resolve/ranking.hpp"
#include "core/x86/function_extent.hpp"

namespace symres {
namespace {

bool is_code_claim(const RawSymbol& claim) { return claim.kind != SymbolKind::data; }

void sort_claims(std::vector<RawSymbol>& claims) {
  std::ranges::sort(claims, [](const RawSymbol& a, const RawSymbol& b) {
    return a.start != b.start ? a.start < b.start : outranks(a, b);
  });
}

template <typename Visit>
void for_each_group(std::span<RawSymbol> claims, Visit visit) {
  while (!claims.empty()) {
    const auto end =
        std::ranges::find_if(claims, [&](const RawSymbol& c) { return c.start != claims.front().start; });
    const auto count = static_cast<size_t>(end - claims.begin());
    visit(claims.first(count), count < claims.size() ? claims[count].start : ModuleOffset{UINT64_MAX});
    claims = claims.subspan(count);
  }
}

}  // namespace

SymbolTable::SymbolTable(const Image& image, SymbolClaims claims)
    : image_(image), claims_(std::move(claims)) {
  std::ranges::sort(claims_.boundaries);
  std::ranges::stable_sort(claims_.instruction_sets, {}, &InstructionSetChange::start);
  merge_bounds();
  place_claims();
  name_stubs();
  drop_false_claims();
  for_each_group(claims_.symbols,
                 [&](std::span<RawSymbol> group, ModuleOffset next) { add_entries(group, next); });

  std::vector<RangeMap<uint32_t>::Entry> ranges;
  ranges.reserve(entries_.size());
  for (uint32_t i = 0; i < entries_.size(); ++i) ranges.push_back({entries_[i].range, i});
  // Where symbols nest, the innermost holds the address, and the outer one resumes after it.
  entry_at_ = {std::move(ranges), std::greater<>()};
}

void SymbolTable::merge_bounds() {
  std::vector<RangeMap<FunctionBounds>::Entry> ranges;
  for (FunctionBounds bounds : claims_.bounds) {
    if (!image_.layout().is_code(bounds.range.begin)) continue;
    // GCC starts a function's unwind record after the prologue that makes room for hot-patching.
    constexpr std::string_view kHookPrologue = "\x8b\xff\x55\x8b\xec";
    if (image_.architecture().machine == Machine::x86 && bounds.entry == bounds.range.begin &&
        image_.bytes_at(bounds.entry - kHookPrologue.size()).starts_with(kHookPrologue)) {
      bounds.range.begin = bounds.entry = bounds.entry - kHookPrologue.size();
    }
    ranges.push_back({bounds.range, bounds});
  }
  bounds_ = RangeMap<FunctionBounds>(std::move(ranges));
  claims_.bounds = {};
}

void SymbolTable::place_claims() {
  for (RawSymbol& claim : claims_.symbols) {
    // lld does not flag its own helpers as code, but it gives them unwind entries.
    if (claim.kind == SymbolKind::data && claim.source == Source::pdb && claim.extent != Extent::sized) {
      const auto* bounds = bounds_.find(claim.start);
      if (bounds != nullptr && bounds->value.entry == claim.start) claim.kind = SymbolKind::function;
    }
    if (!claim.descriptor) continue;
    const uint64_t code = image_.bytes_at(claim.start).integer(0, 8, image_.architecture().little_endian);
    claim.start = code == 0 ? ModuleOffset{UINT64_MAX} : image_.layout().offset_of(LinkAddress{code});
    // Old compilers gave the size of the descriptor, not of the code.
    constexpr uint64_t kDescriptorSize = 24;
    if (claim.size == kDescriptorSize && bounds_.find(claim.start) != nullptr) claim.extent = Extent::unknown;
  }
  std::erase_if(claims_.symbols,
                [&](const RawSymbol& claim) { return image_.layout().section_at(claim.start) == nullptr; });
  sort_claims(claims_.symbols);
}

// An ifunc's stub is named after the symbol whose resolver it calls, not after the resolver itself.
void SymbolTable::name_stubs() {
  std::vector<RawSymbol> named;
  for (const RawSymbol& stub : claims_.symbols) {
    if (!stub.named_after) continue;
    std::span<const RawSymbol> targets = claims_at(*stub.named_after);
    const bool has_ifunc = std::ranges::any_of(targets, &RawSymbol::resolver);
    // Where the ifunc's address is taken, lld moves its symbol onto the stub.
    if (!has_ifunc && image_.format() == Format::elf) targets = claims_at(stub.start);
    for (const RawSymbol& target : targets) {
      if (target.kind != SymbolKind::function || target.resolver != has_ifunc) continue;
      RawSymbol& copy = named.emplace_back(stub);
      copy.name = {target.name.text, target.name.decoration, stub.name.suffix};
      copy.old_version = target.old_version;
    }
  }
  std::vector<RangeMap<FunctionBounds>::Entry> bounds;
  for (const RawSymbol& stub : claims_.symbols) {
    const auto range = OffsetRange::of_size(stub.start, stub.size);
    if (stub.name.text.empty()) bounds.push_back({range, {range, stub.start, stub.thumb}});
  }
  if (bounds.empty()) return;
  // A stub that stays nameless still has bounds, which are finer than those of the whole table.
  bounds.insert(bounds.end(), bounds_.entries().begin(), bounds_.entries().end());
  bounds_ = {std::move(bounds), [](const FunctionBounds& a, const FunctionBounds& b) {
               return a.range.size() < b.range.size();
             }};
  std::erase_if(claims_.symbols, [](const RawSymbol& claim) { return claim.name.text.empty(); });
  claims_.symbols.insert(claims_.symbols.end(), named.begin(), named.end());
  sort_claims(claims_.symbols);
}

// Labels inside functions, and jumps that only look like import thunks.
void SymbolTable::drop_false_claims() {
  ModuleOffset sized_until;
  for_each_group(claims_.symbols, [&](std::span<RawSymbol> group, ModuleOffset) {
    const ModuleOffset start = group.front().start;
    const auto* bounds = bounds_.find(start);
    const bool in_function = start < sized_until || (bounds != nullptr && bounds->value.entry != start);
    for (RawSymbol& claim : group) {
      const bool label = is_code_claim(claim) && !claim.typed && claim.extent != Extent::sized && in_function;
      const bool thunk =
          claim.kind == SymbolKind::stub && claim.source == Source::stub && image_.format() == Format::pe;
      if (label || (thunk && (in_function || bounds != nullptr || !stub_explains(claim, group)))) {
        claim.name.text = {};
      } else if (claim.kind == SymbolKind::function && claim.extent == Extent::sized) {
        sized_until = std::max(sized_until, start + claim.size);
      }
    }
  });
  std::erase_if(claims_.symbols, [](const RawSymbol& claim) { return claim.name.text.empty(); });
}

// Names of one start and different sizes are different things, one inside the other.
void SymbolTable::add_entries(std::span<RawSymbol> group, ModuleOffset next_start) {
  const ModuleOffset start = group.front().start;
  const auto sized = std::ranges::find(group, Extent::sized, &RawSymbol::extent);
  if (sized == group.end()) {
    entries_.push_back(unsized_entry(group, next_start));
    return;
  }
  const bool is_stub = group.front().kind == SymbolKind::stub;
  const auto size_of = [&, best = sized->size](const RawSymbol& c) {
    return c.extent == Extent::sized && !is_stub ? c.size : best;
  };
  std::ranges::stable_sort(group, std::greater<>(), size_of);
  const ModuleOffset section_end = image_.layout().section_at(start)->range.end;
  while (!group.empty()) {
    const uint64_t size = size_of(group.front());
    const auto count = static_cast<size_t>(std::ranges::count(group, size, size_of));
    entries_.push_back(
        {group.first(count), {start, std::min(OffsetRange::of_size(start, size).end, section_end)}, start});
    group = group.subspan(count);
  }
}

SymbolTable::Entry SymbolTable::unsized_entry(std::span<const RawSymbol> group,
                                              ModuleOffset next_start) const {
  const ModuleOffset start = group.front().start;
  ModuleOffset end = std::min(next_start, image_.layout().section_at(start)->range.end);
  bool exact =
      std::ranges::any_of(group, [](const RawSymbol& claim) { return claim.extent == Extent::to_next; });

  const auto following = bounds_.from(start);
  const bool has_bounds = !following.empty() && following.front().range.contains(start);
  if (!following.empty())
    end = std::min(end, has_bounds ? following.front().range.end : following.front().range.begin);
  // An export has no size. It names a whole function only when bounds start at the same offset;
  // otherwise every static function after it would take its name.
  if (has_bounds && following.front().range.begin == start && is_code_claim(group.front())) {
    exact = true;
  } else if (const auto boundary = std::ranges::upper_bound(claims_.boundaries, start);
             boundary != claims_.boundaries.end()) {
    end = std::min(end, *boundary);
  }
  if (!exact && !is_code_claim(group.front())) end = start + 1;
  return {group, {start, end}, start, exact};
}

std::span<const RawSymbol> SymbolTable::claims_at(ModuleOffset start) const {
  const auto found = std::ranges::equal_range(claims_.symbols, start, {}, &RawSymbol::start);
  return {found.begin(), found.end()};
}

SymbolTable::Entry SymbolTable::proven_part_of(uint32_t index) const {
  Entry entry = entries_[index];
  if (entry.exact || entry.range.size() == 1) return entry;
  const auto [known, added] = proven_lengths_.try_emplace(index, 1);
  const Machine machine = image_.architecture().machine;
  if (added && (machine == Machine::x86 || machine == Machine::x86_64)) {
    const Bytes code = image_.bytes_at(entry.range.begin).slice(0, entry.range.size());
    known->second =
        std::max<uint64_t>(1, x86::proven_length(code, entry.range.begin.value, machine == Machine::x86_64));
  }
  entry.range.end = entry.range.begin + known->second;
  return entry;
}

std::optional<SymbolTable::Entry> SymbolTable::find(ModuleOffset offset) const {
  if (const auto* candidate = entry_at_.find(offset)) {
    const Entry entry = proven_part_of(candidate->value);
    if (entry.range.contains(offset)) return entry;
  }
  const auto* found = bounds_.find(offset);
  if (found == nullptr) return std::nullopt;
  const FunctionBounds& bounds = found->value;
  // A part that the unwind table chains to a function is that function.
  const bool chained = bounds.entry != bounds.range.begin;
  return Entry{chained ? claims_at(bounds.entry) : std::span<const RawSymbol>(), bounds.range, bounds.entry};
}

std::vector<SymbolTable::Entry> SymbolTable::entries() const {
  std::vector<Entry> all;
  all.reserve(entries_.size());
  for (uint32_t i = 0; i < entries_.size(); ++i) all.push_back(proven_part_of(i));
  for (const auto& [range, bounds] : bounds_.entries()) {
    const auto* named = entry_at_.find(range.begin);
    if (named == nullptr || !proven_part_of(named->value).range.contains(range.begin))
      all.push_back(*find(range.begin));
  }
  std::ranges::stable_sort(all, {}, [](const Entry& entry) { return entry.range.begin; });
  return all;
}

const RawSymbol* SymbolTable::nearest_before(ModuleOffset offset) const {
  auto after = std::ranges::upper_bound(claims_.symbols, offset, {}, &RawSymbol::start);
  while (after != claims_.symbols.begin() && (after - 1)->ordinal) --after;
  if (after == claims_.symbols.begin()) return nullptr;
  const ModuleOffset start = (after - 1)->start;
  return image_.layout().section_at(start) == image_.layout().section_at(offset) ? claims_at(start).data()
                                                                                 : nullptr;
}

bool SymbolTable::is_thumb(ModuleOffset offset, const std::optional<Entry>& within) const {
  if (image_.architecture().machine != Machine::arm || !image_.layout().is_code(offset)) return false;
  if (within && !within->claims.empty() && !is_code_claim(within->claims.front())) return false;
  if (image_.format() == Format::pe) return true;  // Windows runs no other ARM code.
  const bool typed = within && !within->claims.empty() && within->claims.front().typed;
  const ModuleOffset earliest =
      typed ? within->range.begin + 1 : image_.layout().section_at(offset)->range.begin;
  const auto after =
      std::ranges::upper_bound(claims_.instruction_sets, offset, {}, &InstructionSetChange::start);
  if (after != claims_.instruction_sets.begin() && (after - 1)->start >= earliest) return (after - 1)->thumb;
  return typed && within->claims.front().thumb;
}

}  // namespace symres
