#include "core/companion/thunks.hpp"

#include "core/companion/address_tables.hpp"
#include "core/names/demangle.hpp"
#include "core/x86/patterns.hpp"

namespace symres::companion {
namespace {

bool is_thunk(const SymbolTable& table, const SymbolTable::Entry& entry, const Image& image) {
  if (entry.kind != SymbolKind::function) return entry.kind == SymbolKind::stub;
  const auto slot = x86::slot_of_jump_stub(image, entry.range.begin);
  const auto import = slot ? table.find(*slot) : std::nullopt;
  if (!import) return false;
  const std::vector<RawSymbol> imported = table.claims_of(*import);
  return std::ranges::any_of(table.claims_of(entry), [&](const RawSymbol& claim) {
    return std::ranges::count(imported, fmt::format("__imp_{}", undecorated(claim.name)),
                              [](const RawSymbol& each) { return each.name.text; }) != 0;
  });
}

}  // namespace

std::vector<SymbolTable::Entry> entries_with_thunks(const SymbolTable& table, const Image& image) {
  std::vector<SymbolTable::Entry> entries = table.entries();
  for (SymbolTable::Entry& entry : entries) {
    if (is_thunk(table, entry, image)) entry.kind = SymbolKind::stub;
  }
  return entries;
}

std::vector<OffsetRange> runs_of_thunks(const std::vector<SymbolTable::Entry>& entries) {
  constexpr size_t kMaxRuns = 500;
  std::vector<OffsetRange> runs;
  bool in_run = false;
  for (const SymbolTable::Entry& entry : entries) {
    const bool is_stub = entry.kind == SymbolKind::stub;
    if (is_stub && in_run && entry.range.begin - runs.back().end < 16) {
      runs.back().end = entry.range.end;
    } else if (is_stub && (runs.empty() || runs.back().end <= entry.range.begin)) {
      runs.push_back(entry.range);
    }
    in_run = is_stub;
  }
  runs.resize(std::min(runs.size(), kMaxRuns));
  return runs;
}

void write_thunk_unit(const std::vector<SymbolTable::Entry>& entries, UnitOutput& out) {
  std::vector<OffsetRange> code;
  std::vector<LineRow> rows;
  for (const SymbolTable::Entry& entry : entries) {
    if (entry.kind != SymbolKind::stub || entry.range.size() < 2) continue;
    code.push_back(entry.range);
    // LLDB steps out of a symbol that one such row covers.
    const LinkAddress last{out.linked(entry.range.end) - 1};
    rows.push_back({{{out.linked(entry.range.begin)}, last}, {0, 0, 0}});
    rows.push_back({{last, last + 1}, {0, 0, 1}});
  }
  if (code.empty()) return;
  const std::string name = "<thunks>";
  out.begin_unit(code);
  out.dies.text(dw::DW_AT_name, name)
      .section_offset(dw::DW_AT_stmt_list, out.next_line_table())
      .address(dw::DW_AT_low_pc, 0);
  out.add_range_list(code);
  out.dies.entry(dw::DW_TAG_compile_unit, true);
  out.end_unit();
  write_line_table({name}, rows, out.cpu.word_size, out.lines);
}

}  // namespace symres::companion
