#include "core/resolve/merge_claims.hpp"

#include "core/resolve/ranking.hpp"

namespace symres {
namespace {

// Stubs take at most this many names from the function behind them.
constexpr size_t kMostNamesOfStub = 64;

using Group = std::span<RawSymbol*>;

bool is_code_claim(const RawSymbol& claim) { return claim.kind != SymbolKind::data; }

class Merger {
 public:
  Merger(const Image& image, SymbolClaims& claims)
      : image_(image), layout_(image.layout()), claims_(claims) {}

  MergedClaims run() {
    std::erase_if(claims_.symbols,
                  [&](const RawSymbol& claim) { return !claims_.wants(claim.start, claim.size); });
    const bool has_stubs_to_name =
        std::ranges::any_of(claims_.symbols, [](const RawSymbol& claim) { return claim.name.text.empty(); });
    radix_sort(claims_.boundaries, [](ModuleOffset boundary) { return boundary.value; });
    radix_sort(claims_.instruction_sets,
               [](const InstructionSetChange& change) { return change.start.value; });
    merge_bounds();
    place_claims();
    sort_claims();
    if (name_stubs()) sort_claims();
    drop_false_claims();
    out_.entries.reserve(out_.symbols.size());
    for_each_group([&](Group group, ModuleOffset next) { add_entries(group, next); });
    std::vector<RangeMap<uint32_t>::Entry> ranges;
    ranges.reserve(out_.entries.size());
    for (uint32_t i = 0; i < out_.entries.size(); ++i) ranges.push_back({out_.entries[i].range, i});
    // Where symbols nest, the innermost holds the address, and the outer one resumes after it.
    out_.entry_at = {std::move(ranges), std::greater<>()};
    // A nameless stub can take its name from outside the window, so then no range is complete.
    if (!claims_.window || !has_stubs_to_name) out_.complete = complete_range();
    return std::move(out_);
  }

 private:
  // Returns the range in which the window's claims are complete. A claim without a size reaches to the next,
  // so nothing is known before the window's first claim or after its last.
  [[nodiscard]] OffsetRange complete_range() const {
    if (!claims_.window) return {{0}, {UINT64_MAX}};
    const auto first = std::ranges::lower_bound(out_.symbols, claims_.window->begin, {}, &RawSymbol::start);
    return first == out_.symbols.end() ? OffsetRange()
                                       : OffsetRange{(*first)->start, out_.symbols.back()->start};
  }

  // Calls `visit` with the claims of each start and the next start. `following_` has the bounds that end
  // after it.
  template <typename Visit>
  void for_each_group(Visit visit) {
    following_ = out_.bounds.entries();
    for (Group rest = out_.symbols; !rest.empty();) {
      const ModuleOffset start = rest.front()->start;
      size_t count = 1;
      while (count < rest.size() && rest[count]->start == start) ++count;
      while (!following_.empty() && following_.front().range.end <= start) following_ = following_.subspan(1);
      visit(rest.first(count), count < rest.size() ? rest[count]->start : ModuleOffset{UINT64_MAX});
      rest = rest.subspan(count);
    }
  }

  void merge_bounds() {
    std::vector<RangeMap<FunctionBounds>::Entry> ranges;
    ranges.reserve(claims_.bounds.size());
    constexpr std::string_view kHookPrologue = "\x8b\xff\x55\x8b\xec";
    for (FunctionBounds bounds : claims_.bounds) {
      const uint64_t reach = std::min<uint64_t>(kHookPrologue.size(), bounds.range.begin.value);
      if (!claims_.wants(bounds.range.begin - reach, bounds.range.size() + reach) ||
          !layout_.is_code(bounds.range.begin))
        continue;
      // GCC starts a function's unwind record after the prologue that makes room for hot-patching.
      if (image_.architecture().machine == Machine::x86 && bounds.entry == bounds.range.begin &&
          image_.bytes_at(bounds.entry - kHookPrologue.size()).starts_with(kHookPrologue)) {
        bounds.range.begin = bounds.entry = bounds.entry - kHookPrologue.size();
      }
      ranges.push_back({bounds.range, bounds});
    }
    out_.bounds = RangeMap<FunctionBounds>(std::move(ranges));
  }

  void place_claims() {
    for (RawSymbol& claim : claims_.symbols) {
      // lld does not flag its own helpers as code, but it gives them unwind entries.
      if (claim.kind == SymbolKind::data && claim.source == Source::pdb && claim.extent != Extent::sized) {
        const auto* bounds = out_.bounds.find(claim.start);
        if (bounds != nullptr && bounds->value.entry == claim.start) claim.kind = SymbolKind::function;
      }
      if (!claim.descriptor) continue;
      const uint64_t code = image_.bytes_at(claim.start).integer(0, 8, image_.architecture().little_endian);
      claim.start = code == 0 ? ModuleOffset{UINT64_MAX} : layout_.offset_of(LinkAddress{code});
      // Old compilers gave the size of the descriptor, not of the code.
      constexpr uint64_t kDescriptorSize = 24;
      if (claim.size == kDescriptorSize && out_.bounds.find(claim.start) != nullptr)
        claim.extent = Extent::unknown;
    }
  }

  // Returns the section at `offset`, or null. Claims come in order, so the last answer is tried first.
  const Region* section_at(ModuleOffset offset) {
    if (section_ == nullptr || !section_->range.contains(offset)) section_ = layout_.section_at(offset);
    return section_;
  }

  void sort_claims() {
    using Key = std::pair<uint64_t, RawSymbol*>;
    std::vector<Key> keys;
    keys.reserve(claims_.symbols.size());
    for (RawSymbol& claim : claims_.symbols) keys.emplace_back(claim.start.value, &claim);
    radix_sort(keys, [](const Key& key) { return key.first; });
    out_.symbols.clear();
    out_.symbols.reserve(keys.size());
    for (const auto& [start, claim] : keys) {
      if (section_at({start}) != nullptr) out_.symbols.push_back(claim);
    }
    for_each_group([](Group group, ModuleOffset) {
      if (group.size() > 1) std::ranges::sort(group, [](auto* a, auto* b) { return outranks(*a, *b); });
    });
  }

  [[nodiscard]] std::span<RawSymbol* const> claims_at(ModuleOffset start) const {
    return std::ranges::equal_range(out_.symbols, start, {}, &RawSymbol::start);
  }

  // Names the nameless stubs, and returns whether the claims have changed. An ifunc's stub is named after the
  // symbol whose resolver it calls, not after the resolver itself.
  bool name_stubs() {
    std::vector<RawSymbol> named;
    std::vector<RangeMap<FunctionBounds>::Entry> bounds;
    for (const RawSymbol* stub : out_.symbols) {
      const auto range = OffsetRange::of_size(stub->start, stub->size);
      if (stub->name.text.empty()) bounds.push_back({range, {range, stub->start, stub->thumb}});
      if (!stub->named_after) continue;
      auto targets = claims_at(*stub->named_after);
      targets = targets.first(std::min(targets.size(), kMostNamesOfStub));
      const bool has_ifunc = std::ranges::any_of(targets, &RawSymbol::resolver);
      // Where the ifunc's address is taken, lld moves its symbol onto the stub.
      if (!has_ifunc && image_.format() == Format::elf) targets = claims_at(stub->start);
      for (const RawSymbol* target : targets.first(std::min(targets.size(), kMostNamesOfStub))) {
        if (target->kind != SymbolKind::function || target->resolver != has_ifunc) continue;
        RawSymbol& copy = named.emplace_back(*stub);
        copy.name = {target->name.text, target->name.decoration, stub->name.suffix};
        copy.old_version = target->old_version;
      }
    }
    if (bounds.empty()) return false;

    // A stub that stays nameless still has bounds, which are finer than those of the whole table.
    bounds.insert(bounds.end(), out_.bounds.entries().begin(), out_.bounds.entries().end());
    out_.bounds = {std::move(bounds), [](const FunctionBounds& a, const FunctionBounds& b) {
                     return a.range.size() < b.range.size();
                   }};
    std::erase_if(claims_.symbols, [](const RawSymbol& claim) { return claim.name.text.empty(); });
    claims_.symbols.insert(claims_.symbols.end(), named.begin(), named.end());
    return true;
  }

  // Drops labels inside functions, and jumps that only look like import thunks.
  void drop_false_claims() {
    ModuleOffset sized_until;
    for_each_group([&](Group group, ModuleOffset) {
      const ModuleOffset start = group.front()->start;
      const bool has_bounds = !following_.empty() && following_.front().range.contains(start);
      const bool in_function = start < sized_until || (has_bounds && following_.front().value.entry != start);
      for (RawSymbol* claim : group) {
        const bool label =
            is_code_claim(*claim) && !claim->typed && claim->extent != Extent::sized && in_function;
        const bool thunk =
            claim->kind == SymbolKind::stub && claim->source == Source::stub && image_.format() == Format::pe;
        if (label || (thunk && (in_function || has_bounds || !stub_explains(*claim, group)))) {
          claim->name.text = {};
        } else if (claim->kind == SymbolKind::function && claim->extent == Extent::sized) {
          sized_until = std::max(sized_until, start + claim->size);
        }
      }
    });
    std::erase_if(out_.symbols, [](const RawSymbol* claim) { return claim->name.text.empty(); });
  }

  void add_entry(Group group, ModuleOffset end, bool is_exact) {
    const ModuleOffset start = group.front()->start;
    const Region* section = section_at(start);
    out_.entries.push_back({{start, section == nullptr ? start : std::min(end, section->range.end)},
                            static_cast<uint32_t>(group.data() - out_.symbols.data()),
                            static_cast<uint32_t>(group.size()),
                            is_exact ? 1U : 0U});
  }

  // Names of one start and different sizes are different things, one inside the other.
  void add_entries(Group group, ModuleOffset next_start) {
    const auto sized = std::ranges::find(group, Extent::sized, &RawSymbol::extent);
    if (sized == group.end()) {
      add_unsized_entry(group, next_start);
      return;
    }
    const bool is_stub = group.front()->kind == SymbolKind::stub;
    const auto size_of = [&, best = (*sized)->size](const RawSymbol* claim) {
      return claim->extent == Extent::sized && !is_stub ? claim->size : best;
    };
    if (!std::ranges::is_sorted(group, std::greater<>(), size_of))
      std::ranges::stable_sort(group, std::greater<>(), size_of);
    while (!group.empty()) {
      const uint64_t size = size_of(group.front());
      size_t count = 1;
      while (count < group.size() && size_of(group[count]) == size) ++count;
      add_entry(group.first(count), OffsetRange::of_size(group.front()->start, size).end, true);
      group = group.subspan(count);
    }
  }

  void add_unsized_entry(Group group, ModuleOffset end) {
    const ModuleOffset start = group.front()->start;
    bool exact = std::ranges::find(group, Extent::to_next, &RawSymbol::extent) != group.end();
    const bool has_bounds = !following_.empty() && following_.front().range.contains(start);
    if (!following_.empty())
      end = std::min(end, has_bounds ? following_.front().range.end : following_.front().range.begin);
    // An export has no size. It names a whole function only when bounds start at the same offset;
    // otherwise every static function after it would take its name.
    if (has_bounds && following_.front().range.begin == start && is_code_claim(*group.front())) {
      exact = true;
    } else if (const auto boundary = std::ranges::upper_bound(claims_.boundaries, start);
               boundary != claims_.boundaries.end()) {
      end = std::min(end, *boundary);
    }
    if (!exact && !is_code_claim(*group.front())) end = start + 1;
    add_entry(group, end, exact);
  }

  const Image& image_;
  const Layout& layout_;
  SymbolClaims& claims_;
  MergedClaims out_;
  std::span<const RangeMap<FunctionBounds>::Entry> following_;
  const Region* section_ = nullptr;
};

}  // namespace

MergedClaims merge_claims(const Image& image, SymbolClaims& claims) { return Merger(image, claims).run(); }

}  // namespace symres
