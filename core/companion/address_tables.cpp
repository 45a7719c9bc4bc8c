#include "core/companion/address_tables.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

namespace symres::companion {
namespace {

void write_line_header(const std::vector<std::string>& files, ByteWriter& out) {
  constexpr unsigned kVersion = 4;
  // The fixed fields are: the size of an instruction, the operations in one, that rows are statements, the
  // base and range of special opcodes (which we do not use), and the operand counts of the standard opcodes.
  constexpr std::string_view kFixedPart("\1\1\1\0\1\15\0\1\1\1\1\0\0\0\1\0\0\1", 18);
  ByteWriter header;
  header.raw(kFixedPart).u8(0);
  for (const std::string& file : files) header.c_string(file).u8(0).u8(0).u8(0);
  header.u8(0);
  out.u16(kVersion).u32(header.size()).raw(header.bytes());
}

}  // namespace

void write_line_table(const std::vector<std::string>& files, const std::vector<LineRow>& rows,
                      unsigned address_size, ByteWriter& out) {
  using namespace llvm::dwarf;
  const uint64_t start = out.size();
  write_line_header(files, out.u32(0));
  SourcePosition current;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& [range, position, ends_prologue] = rows[i];
    if (i == 0 || rows[i - 1].range.end != range.begin) {
      out.u8(0)
          .unsigned_leb(1 + address_size)
          .u8(DW_LNE_set_address)
          .integer(range.begin.value, address_size);
      current = {.file = 0, .line = 1};
    }
    if (position.file != current.file) out.u8(DW_LNS_set_file).unsigned_leb(position.file + 1);
    if (position.line != current.line)
      out.u8(DW_LNS_advance_line).signed_leb(int64_t{position.line} - current.line);
    if (position.column != current.column) out.u8(DW_LNS_set_column).unsigned_leb(position.column);
    if (ends_prologue) out.u8(DW_LNS_set_prologue_end);
    out.u8(DW_LNS_copy).u8(DW_LNS_advance_pc).unsigned_leb(range.size());
    current = position;
    if (i + 1 == rows.size() || rows[i + 1].range.begin != range.end) out.u8(0).u8(1).u8(DW_LNE_end_sequence);
  }
  out.patch(start, out.size() - start - 4, 4);
}

void write_address_set(uint64_t unit, std::span<const OffsetRange> code, LinkAddress base,
                       unsigned address_size, ByteWriter& out) {
  const uint64_t start = out.size();
  out.u32(0).u16(2).u32(unit).u8(address_size).u8(0).pad_to(uint64_t{2} * address_size);
  for (const OffsetRange range : code)
    out.integer(base.value + range.begin.value, address_size).integer(range.size(), address_size);
  out.integer(0, address_size).integer(0, address_size);
  out.patch(start, out.size() - start - 4, 4);
}

}  // namespace symres::companion
