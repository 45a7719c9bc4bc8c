#include "core/dwarf/frame_table.hpp"

#include <llvm/DebugInfo/DWARF/DWARFDataExtractor.h>

// The records are read here rather than by llvm::DWARFDebugFrame, which decodes every instruction of every
// record and gives up on the whole table at the first that it rejects. A stack walk needs a few records, and
// bounds need none.
namespace symres::dwarf {
namespace {

struct FrameSection {
  Bytes contents;
  Architecture architecture;
  LinkAddress base;
  std::optional<LinkAddress> loaded_at;  // Set for .eh_frame, whose pointers are relative
  bool ends_at_terminator = false;
};

class FrameReader {
 public:
  FrameReader(const FrameSection& section, FrameTable& table)
      : section_(section),
        table_(table),
        data_(section.contents.text(), section.architecture.little_endian,
              static_cast<uint8_t>(section.architecture.address_size)) {}

  void read() {
    for (uint64_t start = 0; data_.isValidOffsetForDataOfSize(start, 8);) {
      const auto head = head_at(start);
      if (!head || (head->end == start + 4 && section_.ends_at_terminator)) break;
      start = head->end;
      if (head->cie) read_record(*head);
    }
  }

 private:
  struct Head {
    uint64_t body = 0;
    uint64_t end = 0;
    std::optional<uint64_t> cie;  // Where its CIE is, if it is not one itself
  };

  [[nodiscard]] std::optional<Head> head_at(uint64_t position) const {
    uint64_t length = data_.getU32(&position);
    const bool is_long = length == UINT32_MAX;
    if (is_long) length = data_.getU64(&position);
    if (!section_.contents.holds(position, length)) return std::nullopt;
    Head head{.body = position, .end = position + length};
    if (length == 0) return head;
    const bool is_loaded = section_.loaded_at.has_value();
    const uint64_t id = is_long && !is_loaded ? data_.getU64(&head.body) : data_.getU32(&head.body);
    if (is_loaded && id != 0) head.cie = position - id;
    if (!is_loaded && id != (is_long ? UINT64_MAX : UINT32_MAX)) head.cie = id;
    return head;
  }

  [[nodiscard]] Bytes between(uint64_t begin, uint64_t end) const {
    return section_.contents.slice(0, end).slice(begin);
  }

  const Cie* read_common(uint64_t start) {
    const auto head = head_at(start);
    if (!head || head->cie || head->body >= head->end) return nullptr;
    uint64_t position = head->body;
    const uint8_t version = data_.getU8(&position);
    const llvm::StringRef augmentation = data_.getCStrRef(&position);
    if (!augmentation.empty() && augmentation.front() != 'z' && augmentation != "S") return nullptr;
    if (version >= 4) position += 2;  // The sizes of an address and a segment
    Cie cie;
    cie.code_alignment = data_.getULEB128(&position);
    cie.data_alignment = data_.getSLEB128(&position);
    cie.return_address_column = version == 1 ? data_.getU8(&position) : data_.getULEB128(&position);
    cie.has_augmentation_data = augmentation.starts_with("z");
    const uint64_t data_size = cie.has_augmentation_data ? data_.getULEB128(&position) : 0;
    cie.instructions = between(position, head->end).slice(data_size);
    for (const char letter : augmentation) {
      if (letter == 'R') cie.pointer_encoding = data_.getU8(&position);
      if (letter == 'L') data_.getU8(&position);
      if (letter == 'S') cie.signal_frame = true;
      if (letter == 'P') {
        const uint8_t encoding = data_.getU8(&position);
        data_.getEncodedPointer(&position, encoding & 0x0f, 0);
      }
    }
    return &table_.cies.emplace_back(cie);
  }

  void read_record(const Head& head) {
    const auto [known, added] = common_at_.try_emplace(*head.cie);
    if (added) known->second = read_common(*head.cie);
    const Cie* cie = known->second;
    if (cie == nullptr) return;
    uint64_t position = head.body;
    const auto address = data_.getEncodedPointer(&position, cie->pointer_encoding,
                                                 section_.loaded_at.value_or(LinkAddress()).value + position);
    const auto size = data_.getEncodedPointer(&position, cie->pointer_encoding & 0x0f, 0);
    const uint64_t data_size = cie->has_augmentation_data ? data_.getULEB128(&position) : 0;
    // Linkers leave the records of dropped functions at address zero.
    if (!address || !size || (*address == 0 && !section_.loaded_at)) return;
    const uint64_t mask = section_.architecture.address_size == 8 ? UINT64_MAX : UINT32_MAX;
    const ModuleOffset begin{LinkAddress{*address & mask} - section_.base};
    table_.records.push_back(
        {OffsetRange::of_size(begin, *size), cie, between(position, head.end).slice(data_size)});
  }

  const FrameSection& section_;
  FrameTable& table_;
  llvm::DWARFDataExtractor data_;
  std::map<uint64_t, const Cie*> common_at_;
};

}  // namespace

void read_eh_frame(const Image& image, FrameTable& table) {
  const auto range = image.eh_frame();
  if (!range) return;
  const Layout& layout = image.layout();
  // MinGW's linker leaves terminators in mid-table. Without a section, the first one is the end.
  const Region* region = layout.section_at(range->begin);
  const FrameSection section{image.bytes_at(range->begin).slice(0, range->size()), image.architecture(),
                             layout.base.address, layout.link_address_of(range->begin),
                             region == nullptr || region->name.empty()};
  FrameReader(section, table).read();
}

void read_debug_frame(const Image& file, LinkAddress base, FrameTable& table) {
  const FrameSection section{file.section(".debug_frame"), file.architecture(), base};
  FrameReader(section, table).read();
}

void claim_eh_frame_bounds(const Image& image, SymbolClaims& claims) {
  FrameTable table;
  read_eh_frame(image, table);
  for (const Fde& record : table.records) {
    // The record of a signal trampoline starts a byte early, for unwinders that step back.
    if (!record.cie->signal_frame) claims.bounds.push_back({record.range, record.range.begin});
  }
}

}  // namespace symres::dwarf
