#include "core/companion/debug_names.hpp"

#include <llvm/Support/DJB.h>

#include <set>

namespace symres::companion {

void DebugNames::add_name(std::string_view name, dw::Tag tag, uint32_t offset_in_unit) {
  if (name.empty()) return;
  const uint32_t string = strings_.string_offset(name);
  entries_.push_back({llvm::caseFoldingDjbHash(strings_.string_at(string)), string,
                      static_cast<uint32_t>(units_.size() - 1), offset_in_unit, tag});
}

std::string DebugNames::take() {
  const auto bucket_count = static_cast<uint32_t>((entries_.size() / 4) + 1);
  const auto is_same_name = [&](const Entry& a, const Entry& b) {
    return a.name == b.name || (a.hash == b.hash && strings_.string_at(a.name) == strings_.string_at(b.name));
  };
  // LLDB takes the first DIE that fits, and a class must win over the typedefs that stand in for it.
  const auto key_of = [&](const Entry& entry) { return std::pair(entry.hash % bucket_count, entry.hash); };
  std::ranges::sort(entries_, [&](const Entry& a, const Entry& b) {
    if (a.hash != b.hash) return key_of(a) < key_of(b);
    if (!is_same_name(a, b)) return strings_.string_at(a.name) < strings_.string_at(b.name);
    return std::tuple(a.tag == dw::DW_TAG_typedef, a.unit, a.offset) <
           std::tuple(b.tag == dw::DW_TAG_typedef, b.unit, b.offset);
  });

  std::vector<uint32_t> buckets(bucket_count);
  ByteWriter hashes;
  ByteWriter names;
  ByteWriter lists;
  ByteWriter pool;
  std::set<dw::Tag> tags;  // A tag is its own abbreviation's code
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (i == 0 || !is_same_name(entries_[i - 1], entry)) {
      hashes.u32(entry.hash);
      names.u32(entry.name);
      lists.u32(pool.size());
      if (uint32_t& bucket = buckets[entry.hash % bucket_count]; bucket == 0)
        bucket = static_cast<uint32_t>(hashes.size() / 4);
    }
    tags.insert(entry.tag);
    pool.unsigned_leb(entry.tag).unsigned_leb(entry.unit).unsigned_leb(entry.offset);
    if (i + 1 == entries_.size() || !is_same_name(entry, entries_[i + 1])) pool.u8(0);
  }
  entries_ = std::vector<Entry>();

  ByteWriter abbreviations;
  for (const dw::Tag tag : tags) {
    abbreviations.unsigned_leb(tag).unsigned_leb(tag).u8(dw::DW_IDX_compile_unit).u8(dw::DW_FORM_udata);
    abbreviations.u8(dw::DW_IDX_die_offset).u8(dw::DW_FORM_ref_udata).u16(0);
  }
  abbreviations.u8(0);
  constexpr unsigned kVersion = 5;
  ByteWriter out;
  // The header counts compilation units, two kinds of type units, buckets, names, and two sizes.
  out.u32(0).u16(kVersion).u16(0).u32(units_.size()).u32(0).u32(0).u32(bucket_count).u32(hashes.size() / 4);
  out.u32(abbreviations.size()).u32(0);
  for (const uint32_t unit : units_) out.u32(unit);
  for (const uint32_t bucket : buckets) out.u32(bucket);
  out.raw(hashes.take()).raw(names.take()).raw(lists.take()).raw(abbreviations.take()).raw(pool.take());
  out.patch(0, out.size() - 4, 4);
  return out.take();
}

}  // namespace symres::companion
