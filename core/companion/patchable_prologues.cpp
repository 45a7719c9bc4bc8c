#include "core/companion/patchable_prologues.hpp"

namespace symres::companion {

void add_prologue_lines(const dwarf::Unit& unit, const PatchablePrologues& prologues, DwarfSections& copies) {
  constexpr unsigned kOffsetSize = 4;
  std::string& lines = copies[".debug_line"];
  const unsigned word = unit.header().encoding.address_size;
  unit.for_each_stored_attribute(
      unit.root(), [&](uint16_t name, dwarf::Value old, uint64_t begin, uint64_t end) {
        // Units can share a table, so the section could otherwise grow without bound.
        if (name != dw::DW_AT_stmt_list || end - begin != kOffsetSize ||
            lines.size() > 2 * unit.sections().lines.size())
          return;
        const uint64_t length = unit.sections().at(Bytes(lines), old.number).integer(kOffsetSize);
        if (!Bytes(lines).holds(old.number, kOffsetSize + length)) return;
        ByteWriter table;
        table.raw(std::string_view(lines).substr(old.number, kOffsetSize + length));
        for (const auto& [address, prologue] : prologues) {
          table.u8(0).u8(1 + word).u8(dw::DW_LNE_set_address).integer(address.value, word);
          table.u8(dw::DW_LNS_set_file).unsigned_leb(prologue.file);
          table.u8(dw::DW_LNS_advance_line)
              .signed_leb(static_cast<int64_t>(prologue.line) - 1)
              .u8(dw::DW_LNS_copy);
          table.u8(dw::DW_LNS_advance_pc).unsigned_leb(prologue.size).u8(0).u8(1).u8(dw::DW_LNE_end_sequence);
        }
        table.patch(0, table.size() - kOffsetSize, kOffsetSize);
        copies[".debug_info"].replace(begin, kOffsetSize, ByteWriter().u32(lines.size()).take());
        lines += table.bytes();
      });
}

}  // namespace symres::companion
