#include "core/dwarf/eh_frame.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/DebugInfo/DWARF/DWARFDataExtractor.h>

// llvm::DWARFDebugFrame decodes every instruction of every record and gives up on the whole
// table at the first that it dislikes. Bounds need only each record's first two fields.
namespace symres::dwarf {
namespace {

namespace dw = llvm::dwarf;

struct CommonInformation {
  uint8_t pointer_encoding = dw::DW_EH_PE_absptr;
  bool signal_frame = false;
};

// `position` is just past the record's id.
std::optional<CommonInformation> read_common_information(const llvm::DWARFDataExtractor& data,
                                                         uint64_t position) {
  CommonInformation common;
  const uint8_t version = data.getU8(&position);
  const llvm::StringRef augmentation = data.getCStrRef(&position);
  if (augmentation.empty()) return common;
  if (augmentation.front() != 'z') return std::nullopt;
  data.getULEB128(&position);                                           // Code alignment
  data.getSLEB128(&position);                                           // Data alignment
  (version == 1 ? data.getU8(&position) : data.getULEB128(&position));  // Return address register
  data.getULEB128(&position);                                           // Length of the augmentation's data
  for (const char letter : augmentation.drop_front()) {
    if (letter == 'R') common.pointer_encoding = data.getU8(&position);
    if (letter == 'L') data.getU8(&position);
    if (letter == 'S') common.signal_frame = true;
    if (letter == 'P') {
      const uint8_t encoding = data.getU8(&position);
      data.getEncodedPointer(&position, encoding & 0x0f, 0);
    }
  }
  return common;
}

}  // namespace

void claim_eh_frame_bounds(const Image& image, SymbolClaims& claims) {
  const auto table = image.eh_frame();
  if (!table) return;
  const Architecture& architecture = image.architecture();
  const llvm::DWARFDataExtractor data(image.bytes_at(table->begin).slice(0, table->size()).text(),
                                      architecture.little_endian,
                                      static_cast<uint8_t>(architecture.address_size));
  const LinkAddress table_address = image.layout().link_address_of(table->begin);
  const uint64_t address_mask = architecture.address_size == 8 ? UINT64_MAX : UINT32_MAX;
  const Region* region = image.layout().section_at(table->begin);
  const bool is_section = region != nullptr && !region->name.empty();
  std::map<uint64_t, std::optional<CommonInformation>> common_at;

  for (uint64_t next = 0; data.isValidOffsetForDataOfSize(next, 8);) {
    const uint64_t start = next;
    uint64_t position = start;
    const uint32_t length = data.getU32(&position);
    if (!data.isValidOffsetForDataOfSize(position, length)) break;
    // MinGW's linker leaves terminators in mid-table. Without a section, the first one is the end.
    if (length == 0 && !is_section) break;
    next = position + length;
    if (length == 0) continue;

    const uint32_t id = data.getU32(&position);
    if (id == 0) {
      common_at[start] = read_common_information(data, position);
      continue;
    }
    const std::optional<CommonInformation>& common = common_at[start + 4 - id];
    if (!common) continue;
    const auto address =
        data.getEncodedPointer(&position, common->pointer_encoding, table_address.value + position);
    const auto size = data.getEncodedPointer(&position, common->pointer_encoding & 0x0f, 0);
    // The record of a signal trampoline starts a byte early, for unwinders that step back.
    if (!address || !size || common->signal_frame) continue;
    const ModuleOffset begin = image.layout().offset_of(LinkAddress{*address & address_mask});
    claims.bounds.push_back({OffsetRange::of_size(begin, *size), begin});
  }
}

}  // namespace symres::dwarf
