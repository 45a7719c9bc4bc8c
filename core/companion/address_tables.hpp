#pragma once

#include "core/base/byte_writer.hpp"
#include "core/model/unit_table.hpp"

namespace symres::companion {

struct LineRow {
  Range<LinkAddress> range;
  SourcePosition position;
  bool ends_prologue = false;
};

// Appends one unit's table to .debug_line. `rows` are in address order, and count `files` from zero.
void write_line_table(const std::vector<std::string>& files, const std::vector<LineRow>& rows,
                      unsigned address_size, ByteWriter& out);

// Appends one unit's part of .debug_aranges.
void write_address_set(uint64_t unit, std::span<const OffsetRange> code, LinkAddress base,
                       unsigned address_size, ByteWriter& out);

}  // namespace symres::companion
