#include "core/companion/gdb_index.hpp"

#include <llvm/ADT/StringExtras.h>

#include <bit>

namespace symres::companion {

void GdbIndex::add_unit(uint64_t offset, std::span<const OffsetRange> code, LinkAddress base) {
  units_.u64(offset);
  for (const OffsetRange range : code)
    addresses_.u64(base.value + range.begin.value).u64(base.value + range.end.value).u32(unit_count_);
  ++unit_count_;
}

void GdbIndex::add_name(std::string_view name, NameKind kind, bool is_external) {
  if (name.empty()) return;
  uint32_t hash = 0;
  for (const char letter : name) hash = (hash * 67) + static_cast<unsigned char>(llvm::toLower(letter)) - 113;
  uses_.push_back({static_cast<uint32_t>(names_.size()), hash,
                   (static_cast<uint32_t>(kind) << 28) | (is_external ? 0 : 1U << 31) | (unit_count_ - 1)});
  names_.c_string(name);
}

std::string GdbIndex::take() {
  const auto name_of = [&](const Use& use) { return std::string_view(names_.bytes().c_str() + use.name); };
  std::ranges::stable_sort(uses_, [&](const Use& a, const Use& b) {
    return a.hash != b.hash ? a.hash < b.hash : name_of(a) < name_of(b);
  });
  std::vector<bool> slots(std::bit_ceil((uses_.size() * 4 / 3) + 2));
  constexpr uint64_t kHeaderSize = 24;
  const uint64_t table_start = kHeaderSize + units_.size() + addresses_.size();
  const uint64_t pool_start = table_start + (slots.size() * 8);
  ByteWriter out;
  out.reserve(pool_start + names_.size() + (uses_.size() * 8));
  out.u32(8).u32(kHeaderSize).u32(kHeaderSize + units_.size()).u32(kHeaderSize + units_.size());
  out.u32(table_start).u32(pool_start).raw(units_.bytes()).raw(addresses_.bytes()).zeros(slots.size() * 8);

  std::vector<uint32_t> list;
  for (auto use = uses_.begin(); use != uses_.end();) {
    const Use first = *use;
    for (list.clear(); use != uses_.end() && use->hash == first.hash && name_of(*use) == name_of(first);
         ++use) {
      // Every unit repeats the types of its headers, and one will do.
      const bool is_type = ((use->unit_and_attributes >> 28) & 7) == static_cast<uint32_t>(NameKind::type);
      const unsigned ignored_bits = is_type ? 24 : 0;
      if (list.empty() || list.back() >> ignored_bits != use->unit_and_attributes >> ignored_bits)
        list.push_back(use->unit_and_attributes);
    }
    const size_t mask = slots.size() - 1;
    size_t slot = first.hash & mask;
    while (slots[slot]) slot = (slot + (((first.hash * 17) & mask) | 1)) & mask;
    slots[slot] = true;
    out.patch(table_start + (slot * 8) + 4, out.size() - pool_start, 4);
    out.u32(list.size());
    for (const uint32_t unit : list) out.u32(unit);
    out.patch(table_start + (slot * 8), out.size() - pool_start, 4);
    out.c_string(name_of(first));
  }
  *this = {};
  return out.take();
}

}  // namespace symres::companion
