#include "core/resolve/module.hpp"

#include "core/dwarf/frame_table.hpp"

namespace symres {
namespace {

// Wine's exported functions begin with a few bytes for hot-patching, which their DWARF leaves out.
constexpr uint64_t kLongestHookPrologue = 8;

Symbol symbol_from_table(const SymbolTable::Entry& entry, NameStyle style) {
  Symbol symbol{.start = entry.range.begin, .entry = entry.entry};
  if (entry.exact) symbol.size = entry.range.size();
  if (entry.claims.empty()) return symbol;
  symbol.source = entry.claims.front().source;
  symbol.kind = entry.claims.front().kind;
  name_symbol(nullptr, entry.claims, style, symbol);
  return symbol;
}

Symbol symbol_from_debug_info(DebugFunction function, Source source, const SymbolTable& table,
                              NameStyle style) {
  const auto entry = table.find(function.range.begin);
  std::span<const RawSymbol> claims;
  if (entry && entry->range.begin == function.range.begin) {
    claims = entry->claims;
  } else if (entry && function.range.begin - entry->range.begin <= kLongestHookPrologue &&
             std::ranges::any_of(entry->claims,
                                 [&](const RawSymbol& c) { return names_same_function(function.name, c); })) {
    claims = entry->claims;
    if (function.entry == function.range.begin) function.entry = entry->range.begin;
    function.range.begin = entry->range.begin;
  }
  // A separated part has no symbols of its own in a PDB.
  if (claims.empty() && function.entry != function.range.begin) {
    if (const auto main = table.find(function.entry); main && main->range.begin == function.entry)
      claims = main->claims;
  }
  Symbol symbol{.start = function.range.begin,
                .size = function.range.size(),
                .entry = function.entry,
                .source = source,
                .binding = function.binding};
  name_symbol(&function.name, claims, style, symbol);
  return symbol;
}

bool has_name(const FunctionName& name) { return !name.qualified.empty() || !name.linkage.empty(); }

std::vector<Frame> frames_for(const std::vector<SourceFrame>& chain, const std::string& function,
                              NameStyle style) {
  std::vector<Frame> frames;
  for (const SourceFrame& source : chain) {
    const bool inlined = &source != &chain.back();
    frames.push_back({inlined ? spell_inlined(source.name, style) : function, std::string(source.file),
                      source.line, source.column, inlined});
  }
  if (frames.empty() && !function.empty()) frames.push_back({function});
  if (frames.size() == 1 && function.empty() && frames.front().line == 0) frames.clear();
  return frames;
}

}  // namespace

Module::Module(std::string name, std::string path, std::string root, std::shared_ptr<const Image> image,
               std::shared_ptr<const SearchPath> search, Warn warn)
    : name_(std::move(name)),
      path_(std::move(path)),
      root_(std::move(root)),
      image_(std::move(image)),
      search_(std::move(search)),
      warn_(std::move(warn)) {}

DebugSources& Module::debug_sources() {
  if (!sources_) sources_.emplace(DebugFile{path_, image_}, name_, root_, search_, warn_);
  return *sources_;
}

void Module::rehearse_search() const {
  if (!sources_)
    const DebugSources rehearsal({path_, image_}, name_, root_, search_, [](const std::string&) {});
}

SymbolClaims Module::gather_claims() {
  SymbolClaims claims;
  debug_sources().claim_symbols(claims);
  image_->claim_loader_tables(claims);
  dwarf::claim_eh_frame_bounds(*image_, claims);
  return claims;
}

const SymbolTable& Module::table() {
  if (!table_) table_.emplace(*image_, gather_claims());
  return *table_;
}

const SymbolTable& Module::table_with_variables() {
  if (!debug_sources().has(Source::pdb)) return table();
  if (!table_with_variables_) {
    SymbolClaims claims = gather_claims();
    for (const auto& info : debug_sources().debug_info()) info->claim_variables(claims);
    table_with_variables_.emplace(*image_, std::move(claims));
  }
  return *table_with_variables_;
}

void Module::explain(ModuleOffset offset, NameStyle style, Location& location) {
  DebugAnswer answer;
  Source source = Source::dwarf;
  for (const auto& info : debug_sources().debug_info()) {
    DebugAnswer found = info->look_up(offset);
    if (answer.function || found.frames.empty()) continue;
    answer = std::move(found);
    source = info->source();
  }

  auto entry = table().find(offset);
  if (answer.function && has_name(answer.function->name)) {
    location.symbol = symbol_from_debug_info(*answer.function, source, table(), style);
  } else {
    const bool is_data = !entry || (!entry->claims.empty() && entry->claims.front().kind == SymbolKind::data);
    if (is_data) entry = table_with_variables().find(offset);
    if (entry) location.symbol = symbol_from_table(*entry, style);
    if (!entry && answer.function) {
      location.symbol = {.start = answer.function->range.begin,
                         .size = answer.function->range.size(),
                         .entry = answer.function->entry};
    }
  }
  location.frames = frames_for(answer.frames, location.symbol ? location.symbol->name : "", style);
  location.thumb = table().is_thumb(offset, entry);
  if (!debug_sources().is_verified()) location.match = Match::unverified;
  if (!location.has_name()) explain_miss(offset, style, location);
}

void Module::explain_miss(ModuleOffset offset, NameStyle style, Location& location) {
  if (const RawSymbol* before = table().nearest_before(offset)) {
    location.near = {spell(before->name, style), offset - before->start};
  }
  const bool in_section = image_->layout().section_at(offset) != nullptr;
  location.miss = {Reason::no_symbol,
                   in_section ? debug_sources().what_is_missing() : "it lies in no section"};
  if (in_section && debug_sources().debug_file().empty()) location.miss->file_to_inspect = path_;
}

}  // namespace symres
