#include "core/pe/hybrid.hpp"

#include <llvm/Object/COFF.h>

namespace symres::pe {

HybridCode read_hybrid_code(const Image& image, const Headers& headers) {
  using llvm::object::chpe_range_entry;
  constexpr uint64_t kMetadataField = offsetof(llvm::object::coff_load_configuration64, CHPEMetadataPointer);
  const Directory directory = headers.directories[llvm::COFF::LOAD_CONFIG_TABLE];
  if (!directory.present() || headers.architecture.address_size != 8) return {};
  const Bytes configuration = image.bytes_at(directory.start);
  const uint64_t pointer = configuration.slice(0, configuration.u32(0)).u64(kMetadataField);
  const auto metadata = image.bytes_at(image.target_of(pointer)).record<llvm::object::chpe_metadata>(0);
  if (pointer == 0 || !metadata) return {};

  std::vector<RangeMap<Machine>::Entry> ranges;
  const Bytes map =
      image.bytes_at({metadata->CodeMap}).slice(0, metadata->CodeMapCount * sizeof(chpe_range_entry));
  for (uint64_t at = 0; const auto entry = map.record<chpe_range_entry>(at); at += sizeof(chpe_range_entry)) {
    const bool is_x64 = entry->getType() == llvm::object::chpe_range_type::Amd64;
    ranges.push_back({OffsetRange::of_size({entry->getStart()}, entry->Length),
                      is_x64 ? Machine::x86_64 : Machine::arm64});
  }
  return {RangeMap<Machine>(std::move(ranges)), {{metadata->ExtraRFETable}, metadata->ExtraRFETableSize}};
}

}  // namespace symres::pe
