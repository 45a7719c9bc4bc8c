#include "core/pe/pdata.hpp"

#include <llvm/BinaryFormat/COFF.h>
#include <llvm/Support/Win64EH.h>

#include <ranges>

namespace symres::pe {
namespace {

constexpr uint64_t kX64EntrySize = 12;
constexpr uint64_t kArmEntrySize = 8;
constexpr int kMaxChainLength = 32;

// The entry that this one continues, or nothing if it describes a function's start.
Bytes chained_entry(const PeImage& image, Bytes entry) {
  const uint32_t unwind = entry.u32(8);
  if (unwind % 2 != 0) return image.bytes_at({unwind - 1});
  const Bytes info = image.bytes_at({unwind});
  if (((info.u8(0) >> 3) & llvm::Win64EH::UNW_ChainInfo) == 0) return {};
  return info.slice(4 + (align_up(info.u8(2), 2) * 2));
}

void claim_x64(const PeImage& image, Bytes table, std::vector<FunctionBounds>& bounds) {
  const size_t first = bounds.size();
  for (; table.holds(0, kX64EntrySize); table = table.slice(kX64EntrySize)) {
    const OffsetRange range{{table.u32(0)}, {table.u32(4)}};
    if (range.empty() || range.begin.value == 0) continue;
    Bytes primary = table;
    for (int length = 0; length < kMaxChainLength; ++length) {
      const Bytes parent = chained_entry(image, primary);
      if (!parent.holds(0, kX64EntrySize)) break;
      primary = parent;
    }
    const ModuleOffset entry{primary.u32(0)};
    if (bounds.size() > first && bounds.back().entry == entry && bounds.back().range.end == range.begin) {
      bounds.back().range.end = range.end;
    } else {
      bounds.push_back({range, entry});
    }
  }
}

// An entry holds the length, in instructions, either itself or in the record that it points at.
void claim_arm(const PeImage& image, Bytes table, std::vector<FunctionBounds>& bounds) {
  const bool thumb = image.architecture().machine == Machine::arm;
  for (; table.holds(0, kArmEntrySize); table = table.slice(kArmEntrySize)) {
    const ModuleOffset start{align_down(table.u32(0), 2)};
    const uint32_t unwind = table.u32(4);
    const bool packed = (unwind & 3) != 0;
    const uint64_t length = packed ? (unwind >> 2) & 0x7ff : image.bytes_at({unwind}).u32(0) & 0x3ffff;
    const auto range = OffsetRange::of_size(start, length * (thumb ? 2 : 4));
    // A length that reaches past the next function was misread or miswritten.
    const bool overlaps_next = range.contains({align_down(table.u32(kArmEntrySize), 2)});
    if (start.value != 0 && !overlaps_next) bounds.push_back({range, start, thumb});
  }
}

}  // namespace

void claim_pdata_bounds(const PeImage& image, SymbolClaims& claims) {
  const Directory directory = image.headers().directories[llvm::COFF::EXCEPTION_TABLE];
  if (!directory.present()) return;
  const Bytes table = image.bytes_at(directory.start).slice(0, directory.size);
  const Machine machine = image.architecture().machine;
  if (machine == Machine::x86_64) claim_x64(image, table, claims.bounds);
  if (machine == Machine::arm || machine == Machine::arm64) claim_arm(image, table, claims.bounds);
}

Agreement has_pdata_entry(const Image& image, OffsetRange range) {
  const auto* pe = dynamic_cast<const PeImage*>(&image);
  if (pe == nullptr || image.architecture().machine != Machine::x86_64) return Agreement::cannot_tell;
  const Directory directory = pe->headers().directories[llvm::COFF::EXCEPTION_TABLE];
  const Bytes table = image.bytes_at(directory.start).slice(0, directory.size);
  if (table.size() < directory.size) return Agreement::cannot_tell;  // A debug-only file
  const auto indexes = std::views::iota(size_t{0}, table.size() / kX64EntrySize);
  const auto start_of = [&](size_t index) { return ModuleOffset{table.u32(index * kX64EntrySize)}; };
  for (auto index = std::ranges::lower_bound(indexes, range.begin, {}, start_of);
       index != indexes.end() && start_of(*index) == range.begin; ++index) {
    if (table.u32((*index * kX64EntrySize) + 4) == range.end.value) return Agreement::match;
  }
  return Agreement::mismatch;
}

}  // namespace symres::pe
