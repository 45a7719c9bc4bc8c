#include "core/pdb/module_reader.hpp"

#include <ranges>

#include "core/base/limits.hpp"
#include "core/pdb/inline_sites.hpp"

namespace symres::pdb {
namespace {

using Original = AddressMap::Original;
using enum llvm::codeview::SymbolKind;

struct InlineSite {
  uint32_t inlinee = 0;
  uint32_t parent = kNoIndex;  // Among the function's sites
  uint32_t depth = 1;
  size_t part = 0;
  Bytes annotations;
};

struct Function {
  Procedure procedure;
  std::vector<Original> part_starts;
  std::vector<uint32_t> part_sizes;
  std::vector<InlineSite> sites;
};

// Gathers each procedure with its separated code and its tree of inline sites.
class FunctionCollector {
 public:
  FunctionCollector(const AddressMap& addresses, bool with_thunks)
      : addresses_(addresses), with_thunks_(with_thunks) {}

  void add(const Record& record) {
    if (const auto procedure = as_procedure(record)) {
      begin_procedure(*procedure);
    } else if (const auto thunk = as_thunk(record); thunk && with_thunks_) {
      begin_procedure(*thunk);
    } else if (record.kind == S_SEPCODE) {
      begin_separated_code(record.body);
    } else if (record.kind == S_INLINESITE || record.kind == S_INLINESITE2) {
      begin_site(record.body.u32(8), record.body.slice(record.kind == S_INLINESITE ? 12 : 16));
    } else if (record.kind == S_INLINESITE_END && current_ != nullptr && open_site_ != kNoIndex) {
      open_site_ = current_->sites[open_site_].parent;
    }
  }

  [[nodiscard]] const std::map<Original, Function>& functions() const { return functions_; }

 private:
  void begin_procedure(const Procedure& procedure) {
    enter(nullptr);
    const auto start = addresses_.original_of(procedure.start);
    // Of procedures folded into one the first is read; the others live on as aliases.
    if (!start || functions_.contains(*start)) return;
    enter(&(functions_[*start] = {procedure, {*start}, {procedure.size}}));
  }

  // Two links, the size, flags, then the offsets and the sections of this code and its procedure.
  void begin_separated_code(Bytes body) {
    const auto start = addresses_.original_of({body.u16(24), body.u32(16)});
    const auto owner = functions_.find(addresses_.original_of({body.u16(26), body.u32(20)}).value_or(0));
    enter(start && owner != functions_.end() ? &owner->second : nullptr);
    if (!start || current_ == nullptr) return;
    part_ = current_->part_starts.size();
    current_->part_starts.push_back(*start);
    current_->part_sizes.push_back(body.u32(8));
  }

  void begin_site(uint32_t inlinee, Bytes annotations) {
    if (current_ == nullptr) return;
    std::vector<InlineSite>& sites = current_->sites;
    const uint32_t depth = open_site_ == kNoIndex ? 1 : sites[open_site_].depth + 1;
    if (depth > limits::kDeepestInlining) {
      enter(nullptr);
      return;
    }
    sites.push_back({inlinee, open_site_, depth, part_, annotations});
    open_site_ = static_cast<uint32_t>(sites.size() - 1);
  }

  void enter(Function* function) {
    current_ = function;
    open_site_ = kNoIndex;
    part_ = 0;
  }

  const AddressMap& addresses_;
  bool with_thunks_;
  std::map<Original, Function> functions_;
  Function* current_ = nullptr;
  uint32_t open_site_ = kNoIndex;
  size_t part_ = 0;
};

// CodeView records no call lines. Instead every level has its own line for every byte, so the call
// line of a site is its parent's line there. This flattens those levels into scopes and lines.
class FunctionFlattener {
 public:
  FunctionFlattener(const Function& function, ModuleLines& module, const AddressMap& addresses, Types& types,
                    UnitContents& unit)
      : function_(function), module_(module), addresses_(addresses), types_(types), unit_(unit) {}

  void run() {
    const auto entry = addresses_.offset_of(function_.part_starts.front());
    if (!entry) return;
    root_ = add_scope(
        {.name = {function_.procedure.name}, .entry = *entry, .binding = function_.procedure.binding});
    for (const InlineSite& site : function_.sites) decode(site);
    for (size_t i = 0; i < function_.part_starts.size(); ++i) {
      const Original begin = function_.part_starts[i];
      for (const OffsetRange range : addresses_.ranges_of(begin, function_.part_sizes[i])) {
        unit_.scope_ranges.push_back({range, root_});
      }
    }
    emit_inlined_code();
  }

 private:
  uint32_t add_scope(const Scope& scope) {
    unit_.scopes.push_back(scope);
    return static_cast<uint32_t>(unit_.scopes.size() - 1);
  }

  void decode(const InlineSite& site) {
    std::vector<RangeMap<SourcePosition>::Entry> lines;
    for (const LineSpan& span : decode_inline_site(site.annotations, module_.start_of_inlinee(site.inlinee),
                                                   function_.part_starts, site.part, module_)) {
      lines.push_back({{{span.begin}, {span.end}}, span.position});
      site_ranges_.push_back({lines.back().range, static_cast<uint32_t>(site_lines_.size())});
    }
    site_lines_.emplace_back(std::move(lines));
  }

  void emit_inlined_code() {
    const auto deeper = [&](uint32_t a, uint32_t b) {
      return function_.sites[a].depth > function_.sites[b].depth;
    };
    const RangeMap<uint32_t> innermost(std::move(site_ranges_), deeper);
    for (const auto& [range, site] : innermost.entries()) {
      std::vector<uint32_t> chain;
      for (uint32_t level = site; level != kNoIndex; level = function_.sites[level].parent)
        chain.push_back(level);
      for (ModuleOffset at = range.begin; at < range.end && unit_.scopes.size() + unit_.lines.size() < limits::kMostItemsInUnit;) at = emit_piece({at, range.end}, chain);
    }
  }

  // Emits as much of `rest` as has one line at every level, and returns where that ends.
  ModuleOffset emit_piece(OffsetRange rest, const std::vector<uint32_t>& chain) {
    const auto position_in = [&rest](const RangeMap<SourcePosition>& lines) {
      const auto following = lines.from(rest.begin);
      if (following.empty()) return SourcePosition();
      const bool inside = following.front().range.contains(rest.begin);
      rest.end = std::min(rest.end, inside ? following.front().range.end : following.front().range.begin);
      return inside ? following.front().value : SourcePosition();
    };
    uint32_t scope = root_;
    SourcePosition position = position_in(module_.lines());
    for (const uint32_t site : chain | std::views::reverse) {
      const auto [known, added] = scopes_.try_emplace({site, scope, position});
      if (added) {
        const std::string_view name = types_.function_name(function_.sites[site].inlinee);
        known->second = add_scope({.name = {name}, .parent = scope, .call = position});
      }
      scope = known->second;
      position = position_in(site_lines_[site]);
    }
    for (const OffsetRange range : addresses_.ranges_of(rest.begin.value, rest.size())) {
      unit_.scope_ranges.push_back({range, scope});
      unit_.lines.push_back({range, position});
    }
    return rest.end;
  }

  const Function& function_;
  ModuleLines& module_;
  const AddressMap& addresses_;
  Types& types_;
  UnitContents& unit_;
  uint32_t root_ = 0;
  std::vector<RangeMap<SourcePosition>> site_lines_;
  std::vector<RangeMap<uint32_t>::Entry> site_ranges_;
  std::map<std::tuple<uint32_t, uint32_t, SourcePosition>, uint32_t> scopes_;
};

// Adds the functions' own lines wherever no inlined code has claimed the bytes.
void add_outer_lines(const ModuleLines& module, const AddressMap& addresses, UnitContents& unit) {
  const RangeMap<SourcePosition> inlined(unit.lines);
  for (const auto& [original, position] : module.lines().entries()) {
    for (OffsetRange rest : addresses.ranges_of(original.begin.value, original.size())) {
      for (const auto& taken : inlined.from(rest.begin)) {
        if (taken.range.begin >= rest.end) break;
        unit.lines.push_back({{rest.begin, taken.range.begin}, position});
        rest.begin = taken.range.end;
      }
      unit.lines.push_back({rest, position});
    }
  }
}

}  // namespace

bool is_variable_in_code(const Record& record, const AddressMap& addresses, const Layout& layout) {
  const auto variable = as_variable(record);
  const auto start = variable ? addresses.offset_of(variable->start) : std::nullopt;
  return start && layout.is_code(*start);
}

Blob read_symbol_records(const PdbFile& pdb, const ModuleStream& module) {
  constexpr uint32_t kSignatureSize = 4;
  if (module.symbols_size < kSignatureSize) return {};
  return pdb.container.read(module.stream, kSignatureSize, module.symbols_size - kSignatureSize);
}

UnitContents read_module(const PdbFile& pdb, const ModuleStream& module, Bytes names,
                         const AddressMap& addresses, const Layout& layout, Types& types, const Warn& warn) {
  UnitContents unit;
  const Blob records = read_symbol_records(pdb, module);
  const Blob subsections = pdb.container.read(module.stream, module.lines_offset, module.lines_size);
  // The linker's thunks, in modules without lines, are ranked with the other stubs instead.
  FunctionCollector collector(addresses, module.lines_size != 0);
  const bool whole = for_each_record(records.bytes(), [&](const Record& record) {
    collector.add(record);
    unit.has_variables_in_code |= is_variable_in_code(record, addresses, layout);
  });
  if (!whole || subsections.bytes().size() != module.lines_size) {
    warn("some of its modules are damaged, so names and lines may be missing");
  }

  ModuleLines lines(subsections.bytes(), names, addresses, unit.files);
  for (const auto& [start, function] : collector.functions()) {
    FunctionFlattener(function, lines, addresses, types, unit).run();
  }
  add_outer_lines(lines, addresses, unit);
  for (Scope& scope : unit.scopes) {
    if (scope.parent == kNoIndex) scope.name.qualified = unit.strings.keep(std::string(scope.name.qualified));
  }
  return unit;
}

}  // namespace symres::pdb
