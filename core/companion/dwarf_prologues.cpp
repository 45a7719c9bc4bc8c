#include "core/companion/dwarf_prologues.hpp"

#include "core/dwarf/line_table.hpp"

namespace symres::companion {
namespace {

constexpr unsigned kOffsetSize = 4;

// LLDB looks for a function's second line, and stops at the first instruction if there is none. This returns
// the opcodes of the rows that follow the prologues of such functions.
std::vector<uint64_t> ends_of_one_line_prologues(const dwarf::Unit& unit, const UnitPrologues& prologues,
                                                 const Layout& layout) {
  std::vector<dwarf::StoredRow> rows;
  UnitContents unused;
  if (prologues.unoptimised_functions.empty() ||
      !read_lines(unit, {&layout, layout.base.address}, unused,
                  {.row = [&](const dwarf::StoredRow& row) { rows.push_back(row); }}))
    return {};
  std::vector<uint64_t> opcodes;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto function = prologues.unoptimised_functions.find(first->address);
    const Range<LinkAddress> code{first->address, function == prologues.unoptimised_functions.end()
                                                      ? first->address
                                                      : function->second};
    const auto end =
        std::find_if(first + 1, rows.end(), [&](const auto& row) { return !code.contains(row.address); });
    const auto body = std::find_if(first, end, [&](const auto& row) { return row.address != code.begin; });
    if (body != end && std::all_of(first, end, [&](const auto& row) { return row.line == first->line; }))
      opcodes.push_back(body->opcode);
    first = end;
  }
  return opcodes;
}

void add_sequence(LinkAddress address, const PatchablePrologue& prologue, unsigned word, ByteWriter& table) {
  table.u8(0).u8(1 + word).u8(dw::DW_LNE_set_address).integer(address.value, word);
  table.u8(dw::DW_LNS_set_file).unsigned_leb(prologue.file);
  table.u8(dw::DW_LNS_advance_line).signed_leb(static_cast<int64_t>(prologue.line) - 1).u8(dw::DW_LNS_copy);
  table.u8(dw::DW_LNS_advance_pc).unsigned_leb(prologue.size).u8(0).u8(1).u8(dw::DW_LNE_end_sequence);
}

// Returns where in .debug_info the unit has the offset of its line table.
std::optional<uint64_t> place_of_table_offset(const dwarf::Unit& unit) {
  std::optional<uint64_t> place;
  unit.for_each_stored_attribute(unit.root(), [&](uint16_t name, dwarf::Value, uint64_t begin, uint64_t end) {
    if (name == dw::DW_AT_stmt_list && end - begin == kOffsetSize && !place) place = begin;
  });
  return place;
}

}  // namespace

void correct_prologues_for_lldb(const dwarf::Unit& unit, UnitPrologues prologues, const Layout& layout,
                                dwarf::DwarfScan::Unit& scanned, DwarfSections& copies) {
  std::erase_if(prologues.patchable, [&](const auto& prologue) {
    const ModuleOffset start = layout.offset_of(prologue.first);
    return std::ranges::any_of(scanned.code, [&](OffsetRange range) { return range.contains(start); });
  });
  const std::vector<uint64_t> prologue_ends = ends_of_one_line_prologues(unit, prologues, layout);
  const auto place = place_of_table_offset(unit);
  std::string& lines = copies[".debug_line"];
  // Units can share a table, so the section could otherwise grow without bound.
  if ((prologues.patchable.empty() && prologue_ends.empty()) || !place ||
      lines.size() > 4 * unit.sections().lines.size())
    return;
  uint64_t done = unit.find(unit.root(), dw::DW_AT_stmt_list).number;
  const uint64_t size = kOffsetSize + unit.sections().at(Bytes(lines), done).integer(kOffsetSize);
  if (!Bytes(lines).holds(done, size)) return;

  const uint64_t end = done + size;
  ByteWriter table;
  for (const uint64_t opcode : prologue_ends) {
    table.raw(std::string_view(lines).substr(done, opcode - done)).u8(dw::DW_LNS_set_prologue_end);
    done = opcode;
  }
  table.raw(std::string_view(lines).substr(done, end - done));
  for (const auto& [start, prologue] : prologues.patchable) {
    add_sequence(start, prologue, unit.header().encoding.address_size, table);
    scanned.code.push_back(OffsetRange::of_size(layout.offset_of(start), prologue.size));
  }
  table.patch(0, table.size() - kOffsetSize, kOffsetSize);
  copies[".debug_info"].replace(*place, kOffsetSize, ByteWriter().u32(lines.size()).take());
  lines += table.bytes();
}

}  // namespace symres::companion
