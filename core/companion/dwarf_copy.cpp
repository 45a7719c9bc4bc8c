#include "core/companion/dwarf_copy.hpp"

#include <bit>

#include "core/companion/address_tables.hpp"

namespace symres::companion {
namespace {

// Lists the sections that the scan has checked, or that debuggers check as they read. Indexes and macros are
// not copied.
constexpr std::array<std::string_view, 11> kCopiedSections = {
    ".debug_info",     ".debug_abbrev", ".debug_str",      ".debug_str_offsets",
    ".debug_addr",     ".debug_line",   ".debug_line_str", ".debug_ranges",
    ".debug_rnglists", ".debug_loc",    ".debug_loclists"};

uint32_t gdb_hash(std::string_view name) {
  uint32_t hash = 0;
  for (const char letter : to_lower(name)) hash = (hash * 67) + static_cast<unsigned char>(letter) - 113;
  return hash;
}

// Builds version 8 of the .gdb_index that GDB's manual describes. Without it, GDB reads all of a module's
// DWARF as it loads. In C++ it would have to spell each name as GDB does, so only C gets one; Wine's own DLLs
// are C.
std::string gdb_index(const dwarf::DwarfScan& scan, LinkAddress base) {
  ByteWriter units;
  ByteWriter addresses;
  std::map<std::string_view, std::vector<uint32_t>> uses;
  for (uint32_t i = 0; i < scan.units.size(); ++i) {
    const dwarf::DwarfScan::Unit& unit = scan.units[i];
    units.u64(unit.offset).u64(unit.size);
    for (const OffsetRange range : unit.code)
      addresses.u64(base.value + range.begin.value).u64(base.value + range.end.value).u32(i);
    for (const auto& [text, kind, external] : unit.names) {
      const uint32_t attributes = (static_cast<uint32_t>(kind) << 28) | (external ? 0 : 1U << 31);
      std::vector<uint32_t>& list = uses[text];
      // Every unit repeats the types of its headers, and one will do.
      const bool repeats =
          kind == dwarf::DwarfScan::NameKind::type && !list.empty() && list.back() >> 24 == attributes >> 24;
      if (!repeats) list.push_back(attributes | i);
    }
  }
  std::vector<uint64_t> slots(std::bit_ceil((uses.size() * 2) + 1));
  ByteWriter pool;
  for (const auto& [name, list] : uses) {
    const uint32_t hash = gdb_hash(name);
    const size_t mask = slots.size() - 1;
    size_t slot = hash & mask;
    while (slots[slot] != 0) slot = (slot + (((hash * 17) & mask) | 1)) & mask;
    slots[slot] = pool.size() << 32;
    pool.u32(list.size());
    for (const uint32_t use : list) pool.u32(use);
    slots[slot] |= pool.size();
    pool.c_string(name);
  }
  constexpr uint64_t kHeaderSize = 24;
  const uint64_t table_start = kHeaderSize + units.size() + addresses.size();
  ByteWriter out;
  out.u32(8).u32(kHeaderSize).u32(kHeaderSize + units.size()).u32(kHeaderSize + units.size());
  out.u32(table_start).u32(table_start + (slots.size() * 8)).raw(units.bytes()).raw(addresses.bytes());
  for (const uint64_t slot : slots) out.u64(slot);
  return out.raw(pool.bytes()).take();
}

// Builds .debug_aranges, by which LLDB finds an address's unit without reading them all.
std::string address_index(const dwarf::DwarfScan& scan, LinkAddress base, unsigned word) {
  ByteWriter out;
  for (const dwarf::DwarfScan::Unit& unit : scan.units)
    write_address_set(unit.offset, unit.code, base, word, out);
  return out.take();
}

}  // namespace

void copy_dwarf(const Image& file, const dwarf::DwarfScan& scan, LinkAddress base, bool has_more_units,
                ElfWriter& elf) {
  for (const std::string_view name : kCopiedSections) {
    const std::string_view original = file.section(name).text();
    std::string copy(original);
    const auto in_copy = [&](std::string_view part) {
      const uintptr_t at =
          reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(original.data());
      return Bytes(original).holds(at, part.size()) ? std::span(copy).subspan(at, part.size())
                                                    : std::span<char>();
    };
    for (const std::string_view path : scan.paths_with_backslashes)
      std::ranges::replace(in_copy(path), '\\', '/');
    for (const std::string_view text : scan.unprintable_names) mask_controls(in_copy(text));
    for (const std::string_view entry : scan.after_first_parts) std::ranges::fill(in_copy(entry), 0);
    elf.add(std::string(name), std::move(copy));
  }
  elf.add(".debug_aranges", address_index(scan, base, file.architecture().address_size));
  if (scan.is_plain_c && scan.unprintable_names.empty() && !has_more_units)
    elf.add(".gdb_index", gdb_index(scan, base));
}

}  // namespace symres::companion
