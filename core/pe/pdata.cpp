#include "core/pe/pdata.hpp"

#include <llvm/BinaryFormat/COFF.h>

#include "core/pe/unwind_info.hpp"

namespace symres::pe {
namespace {

constexpr uint64_t kArmEntrySize = 8;

void claim_x64(const FunctionTable& table, std::vector<FunctionBounds>& bounds) {
  const size_t first = bounds.size();
  for (size_t i = 0; i < table.size(); ++i) {
    const OffsetRange range = table.at(i).range;
    if (range.empty() || range.begin.value == 0) continue;
    const ModuleOffset entry = table.entry_of(table.at(i));
    if (bounds.size() > first && bounds.back().entry == entry && bounds.back().range.end == range.begin) {
      bounds.back().range.end = range.end;
    } else {
      bounds.push_back({range, entry});
    }
  }
}

// Adds bounds from an ARM or ARM64 exception table. An entry holds the length, in instructions, either itself
// or in the record that it points at.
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
  const Machine machine = image.architecture().machine;
  if (machine == Machine::x86_64) claim_x64(FunctionTable(image), claims.bounds);
  const Directory arm_table = machine == Machine::x86_64
                                  ? image.hybrid_code().extra_functions
                                  : image.headers().directories[llvm::COFF::EXCEPTION_TABLE];
  if (arm_table.present() && (machine == Machine::arm || machine == Machine::arm64 || image.is_hybrid()))
    claim_arm(image, image.bytes_at(arm_table.start).slice(0, arm_table.size), claims.bounds);
}

Agreement has_pdata_entry(const Image& image, OffsetRange range) {
  const FunctionTable table(image);
  if (!table.is_whole() || image.machine_at(range.begin) != Machine::x86_64) return Agreement::cannot_tell;
  for (size_t i = table.first_from(range.begin); i < table.size() && table.at(i).range.begin == range.begin;
       ++i) {
    if (table.at(i).range == range) return Agreement::match;
  }
  return Agreement::mismatch;
}

}  // namespace symres::pe
