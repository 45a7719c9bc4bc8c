#include "core/resolve/symbol_list.hpp"

#include "core/listings/perf_map.hpp"

namespace symres {
namespace {

std::vector<RangeMap<uint32_t, RuntimeAddress>::Entry> ranges_of(const std::vector<ListedSymbol>& symbols,
                                                                 bool has_aliases) {
  std::vector<RangeMap<uint32_t, RuntimeAddress>::Entry> ranges;
  for (uint32_t i = 0; i < symbols.size(); ++i) {
    if (!has_aliases || i == 0 || symbols[i].range != symbols[i - 1].range)
      ranges.push_back({symbols[i].range, i});
  }
  return ranges;
}

}  // namespace

SymbolList::SymbolList(Blob text, std::vector<ListedSymbol> symbols, Source source, Match match)
    : spellings_(std::make_shared<Spellings>(Spellings{std::move(text)})),
      symbols_(std::move(symbols)),
      source_(source),
      match_(match),
      symbol_at_(ranges_of(symbols_, source == Source::kallsyms), std::greater<>()) {}

std::shared_ptr<SymbolList> SymbolList::from_perf_map(const std::string& path, bool is_live,
                                                      const Warn& warn) {
  // The map is copied, since its process may write to it at any time. The file's name is stored after the
  // entries.
  const std::string name(base_name(path));
  auto contents = read_file(path);
  if (!contents && path_exists(path)) warn(fmt::format("{}: {}", path, contents.error().message));
  const Blob text(std::move(contents).value_or("") + '\0' + name);
  const std::string_view all = text.bytes().text();
  std::vector<ListedSymbol> entries = perf_map::parse(all.substr(0, all.size() - name.size()));
  for (ListedSymbol& entry : entries) entry.module = all.substr(all.size() - name.size());
  auto list = std::make_shared<SymbolList>(text, std::move(entries), Source::perf_map,
                                           is_live ? Match::id : Match::evidence);
  if (!is_live) list->first_symbol_at_ = {ranges_of(list->symbols_, false), std::less<>()};
  return list;
}

bool SymbolList::locate(FrameAddress address, NameStyle style, Location& location) {
  const auto* found = symbol_at_.find(address.instruction());
  if (found == nullptr) return false;
  const ListedSymbol& listed = symbols_[found->value];
  const Symbol*& symbol = spelled_[{found->value, style}];
  if (symbol == nullptr) {
    const ModuleOffset start{listed.range.begin - listed.module_base};
    Symbol made{.name = spell({listed.name}, style),
                .linkage_name = std::string(listed.name),
                .start = start,
                .size = listed.range.size(),
                .entry = start,
                .source = source_,
                .binding = listed.binding};
    for (size_t i = found->value + 1; i < symbols_.size() && symbols_[i].range == listed.range; ++i)
      made.aliases.push_back(spell({symbols_[i].name}, style));
    symbol = &spellings_->symbols.emplace_back(std::move(made));
  }
  // A recording does not say which of two entries was in force at a sample.
  if (const auto* first = first_symbol_at_.find(address.instruction());
      first != nullptr && symbols_[first->value].name != listed.name) {
    location = {.address = address.given(),
                .return_address = address.is_return_address(),
                .module = std::string(listed.module),
                .offset = ModuleOffset{address.given() - listed.module_base},
                .miss = Miss{Reason::no_symbol, fmt::format("the map has had both {} and {} here",
                                                            symbols_[first->value].name, listed.name)}};
    return true;
  }
  location = {.address = address.given(),
              .return_address = address.is_return_address(),
              .module = std::string(listed.module),
              .offset = ModuleOffset{address.given() - listed.module_base},
              .match = match_,
              .symbol = symbol,
              .frames = {{symbol->name}},
              .spellings = spellings_};
  return true;
}

}  // namespace symres
