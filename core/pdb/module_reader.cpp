#include "core/pdb/module_reader.hpp"

#include <ranges>

#include "core/base/limits.hpp"
#include "core/pdb/inline_sites.hpp"

namespace symres::pdb {
namespace {

// Flattens a function's levels of inlining into scopes and lines. CodeView records no call lines. Instead
// every level has its own line for every byte, so the call line of a site is its parent's line there.
class FunctionFlattener {
 public:
  FunctionFlattener(const PdbContext& context, Bytes subsections, ModuleLines& module, UnitContents& unit,
                    ModuleVisitor* visitor)
      : context_(context),
        subsections_(subsections),
        module_(module),
        addresses_(context.addresses),
        unit_(unit),
        visitor_(visitor) {}

  void add(const Function& function) {
    const auto entry = addresses_.offset_of(function.part_starts.front());
    if (!entry) return;
    const std::string_view name = unit_.strings.keep(std::string(function.procedure.name));
    const size_t first_range = unit_.scope_ranges.size();
    site_of_scope_ = {kNoIndex};
    root_ = add_scope({.name = {name}, .entry = *entry, .binding = function.procedure.binding}, kNoIndex);
    for (size_t i = 0; i < function.part_starts.size(); ++i) {
      for (const OffsetRange range : addresses_.ranges_of(function.part_starts[i], function.part_sizes[i]))
        unit_.scope_ranges.push_back({range, root_});
    }
    levels_.clear();
    site_lines_.clear();
    inlinees_.clear();
    for (const InlineSite& site : function.sites) decode(function, site);
    emit_inlined_code(function);
    if (visitor_ != nullptr)
      visitor_->visit_function({function, unit_, site_of_scope_,
                                std::span(unit_.scope_ranges).subspan(first_range), inlinees_, module_});
  }

 private:
  using Line = RangeMap<SourcePosition>::Entry;

  // Holds what is known of one inline site.
  struct Level {
    std::string_view name;
    size_t first_line = 0;
    size_t line_count = 0;
    uint32_t last_scope = kNoIndex;
  };

  uint32_t add_scope(const Scope& scope, uint32_t earlier_of_site) {
    unit_.scopes.push_back(scope);
    earlier_scopes_.push_back(earlier_of_site);
    return static_cast<uint32_t>(unit_.scopes.size() - 1);
  }

  void decode(const Function& function, const InlineSite& site) {
    decode_inline_site(site.annotations, module_.start_of_inlinee(site.inlinee), function.part_starts,
                       site.part, module_, spans_);
    const size_t first = site_lines_.size();
    bool in_order = true;
    for (const LineSpan& span : spans_) {
      if (span.end <= span.begin) continue;
      in_order &= site_lines_.size() == first || site_lines_.back().range.end.value <= span.begin;
      site_lines_.push_back({{{span.begin}, {span.end}}, span.position});
    }
    if (!in_order) {
      const RangeMap<SourcePosition> settled(
          {site_lines_.begin() + static_cast<ptrdiff_t>(first), site_lines_.end()});
      site_lines_.resize(first);
      site_lines_.insert(site_lines_.end(), settled.entries().begin(), settled.entries().end());
    }
    inlinees_.push_back(context_.imported_ids.resolve(site.inlinee, subsections_));
    levels_.push_back({context_.types.function_name(inlinees_.back()), first, site_lines_.size() - first});
  }

  [[nodiscard]] std::span<const Line> lines_of(const Level& level) const {
    return std::span(site_lines_).subspan(level.first_line, level.line_count);
  }

  void emit_inlined_code(const Function& function) {
    std::vector<RangeMap<uint32_t>::Entry> ranges;
    ranges.reserve(site_lines_.size());
    for (uint32_t site = 0; site < levels_.size(); ++site) {
      for (const Line& line : lines_of(levels_[site])) {
        if (!ranges.empty() && ranges.back().value == site && ranges.back().range.end == line.range.begin) {
          ranges.back().range.end = line.range.end;
        } else {
          ranges.push_back({line.range, site});
        }
      }
    }
    const auto deeper = [&](uint32_t a, uint32_t b) {
      return function.sites[a].depth > function.sites[b].depth;
    };
    const RangeMap<uint32_t> innermost(std::move(ranges), deeper);
    const auto has_room = [&] { return unit_.scopes.size() + unit_.lines.size() < limits::kMostItemsInUnit; };
    for (const auto& [range, site] : innermost.entries()) {
      chain_.clear();
      for (uint32_t level = site; level != kNoIndex; level = function.sites[level].parent)
        chain_.push_back(level);
      for (ModuleOffset at = range.begin; at < range.end && has_room();) at = emit_piece({at, range.end});
    }
  }

  // A site has a scope for each line of its parent that it has code under.
  uint32_t scope_for(uint32_t site, uint32_t parent, SourcePosition call) {
    Level& level = levels_[site];
    constexpr int kMostTried = 32;
    uint32_t scope = level.last_scope;
    for (int tried = 0; scope != kNoIndex && tried < kMostTried; ++tried, scope = earlier_scopes_[scope]) {
      if (unit_.scopes[scope].parent == parent && unit_.scopes[scope].call == call) return scope;
    }
    site_of_scope_.push_back(site);
    return level.last_scope =
               add_scope({.name = {level.name}, .parent = parent, .call = call}, level.last_scope);
  }

  // Emits as much of `rest` as has one line at every level, and returns where that ends.
  ModuleOffset emit_piece(OffsetRange rest) {
    const auto position_in = [&rest](std::span<const Line> lines) {
      const auto ended = [&](const Line& line) { return line.range.end <= rest.begin; };
      const std::span following(std::ranges::partition_point(lines, ended), lines.end());
      if (following.empty()) return SourcePosition();
      const bool inside = following.front().range.contains(rest.begin);
      rest.end = std::min(rest.end, inside ? following.front().range.end : following.front().range.begin);
      return inside ? following.front().value : SourcePosition();
    };
    uint32_t scope = root_;
    SourcePosition position = position_in(module_.lines().entries());
    for (const uint32_t site : chain_ | std::views::reverse) {
      scope = scope_for(site, scope, position);
      position = position_in(lines_of(levels_[site]));
    }
    for (const OffsetRange range : addresses_.ranges_of(rest.begin.value, rest.size())) {
      if (auto& last = unit_.scope_ranges;
          !last.empty() && last.back().value == scope && last.back().range.end == range.begin) {
        last.back().range.end = range.end;
      } else {
        unit_.scope_ranges.push_back({range, scope});
      }
      unit_.lines.push_back({range, position});
    }
    return rest.end;
  }

  const PdbContext& context_;
  Bytes subsections_;
  ModuleLines& module_;
  const AddressMap& addresses_;
  UnitContents& unit_;
  ModuleVisitor* visitor_;
  uint32_t root_ = 0;
  std::vector<uint32_t> earlier_scopes_;  // By scope: the one before it of the same site
  // The members below describe the current function.
  std::vector<Level> levels_;
  std::vector<uint32_t> inlinees_;
  std::vector<uint32_t> site_of_scope_;
  std::vector<Line> site_lines_;
  std::vector<LineSpan> spans_;
  std::vector<uint32_t> chain_;
};

// Adds the functions' own lines wherever no inlined code has claimed the bytes. They come out in order.
void add_outer_lines(const ModuleLines& module, const AddressMap& addresses, UnitContents& unit) {
  const RangeMap<SourcePosition> inlined(std::exchange(unit.lines, {}));
  std::vector<RangeMap<SourcePosition>::Entry> moved;
  if (addresses.has_moves()) {
    for (const auto& [original, position] : module.lines().entries()) {
      for (const OffsetRange range : addresses.ranges_of(original.begin.value, original.size()))
        moved.push_back({range, position});
    }
  }
  const RangeMap<SourcePosition> placed(std::move(moved));
  const auto outer = addresses.has_moves() ? placed.entries() : module.lines().entries();
  unit.lines.reserve(outer.size() + (2 * inlined.entries().size()));
  auto next = inlined.entries().begin();
  ModuleOffset done;
  const auto add_outer = [&](OffsetRange range, SourcePosition position) {
    range.begin = std::max(range.begin, done);
    if (!range.empty()) unit.lines.push_back({range, position});
  };
  for (const auto& [range, position] : outer) {
    for (; next != inlined.entries().end() && next->range.begin < range.end; ++next) {
      add_outer({range.begin, next->range.begin}, position);
      done = unit.lines.emplace_back(*next).range.end;
    }
    add_outer(range, position);
  }
  unit.lines.insert(unit.lines.end(), next, inlined.entries().end());
}

bool holds_any(const Function& function, const AddressMap& addresses, std::span<const ModuleOffset> offsets) {
  for (size_t i = 0; i < function.part_starts.size(); ++i) {
    for (const OffsetRange range : addresses.ranges_of(function.part_starts[i], function.part_sizes[i])) {
      const auto first = std::ranges::lower_bound(offsets, range.begin);
      if (first != offsets.end() && range.contains(*first)) return true;
    }
  }
  return false;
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

UnitContents read_module(const PdbContext& context, const ModuleStream& module, ModuleVisitor* visitor,
                         std::span<const ModuleOffset> wanted) {
  const PdbFile& pdb = context.pdb;
  const AddressMap& addresses = context.addresses;
  UnitContents unit;
  const Blob records = read_symbol_records(pdb, module);
  const Blob subsections = read_subsections(pdb, module);
  // The linker's thunks, in modules without lines, are ranked with the other stubs instead.
  FunctionCollector collector(addresses, module.lines_size != 0, visitor != nullptr);
  const bool whole = for_each_record(records.bytes(), [&](const Record& record) {
    collector.add(record);
    unit.has_variables_in_code |= is_variable_in_code(record, addresses, context.layout);
  });
  if (!whole || subsections.bytes().size() != module.lines_size) {
    context.warn("some of its modules are damaged, so names and lines may be missing");
  }

  ModuleLines lines(subsections.bytes(), context.names, addresses, unit.files);
  if (visitor != nullptr) visitor->visit_outer_records(collector.outer_records());
  FunctionFlattener flattener(context, subsections.bytes(), lines, unit, visitor);
  for (const auto& [start, function] : collector.functions()) {
    if (wanted.empty() || holds_any(function, addresses, wanted)) flattener.add(function);
  }
  add_outer_lines(lines, addresses, unit);
  return unit;
}

}  // namespace symres::pdb
