#include "core/pdb/location_records.hpp"

#include "core/pdb/codeview.hpp"
#include "core/pdb/registers.hpp"

namespace symres::pdb {
namespace {

using locations::LocationClaim;
using locations::VariableClaims;
using enum llvm::codeview::SymbolKind;

std::optional<LocationClaim> claim_in_frame(const std::optional<FrameBases::Base>& base, int32_t offset) {
  if (!base || std::abs(int64_t{offset}) > INT32_MAX / 2) return std::nullopt;
  return LocationClaim{
      .kind = LocationClaim::Kind::in_frame, .base = base->number, .offset = base->offset + offset};
}

// Turns the S_DEFRANGE records of one variable into claims.
class RangeDecoder {
 public:
  RangeDecoder(const LocationRecords& context, VariableClaims& variable)
      : context_(context), variable_(variable) {}

  void add(const cv::DefRangeRegisterSym& record) {
    add_in_register(record.Hdr.Register, std::nullopt, record.Hdr.MayHaveNoName != 0, record);
  }

  void add(const cv::DefRangeSubfieldRegisterSym& record) {
    add_in_register(record.Hdr.Register, record.Hdr.OffsetInParent & 0xfff, record.Hdr.MayHaveNoName != 0,
                    record);
  }

  void add(const cv::DefRangeFramePointerRelSym& record) {
    if (const auto claim = claim_in_frame(frame_base(), record.Hdr.Offset)) add_ranges(*claim, record);
  }

  void add(const cv::DefRangeRegisterRelSym& record) {
    const auto part = register_part(record.Hdr.Register, context_.cpu);
    std::optional<LocationClaim> claim;
    if (record.Hdr.Register == static_cast<uint16_t>(cv::RegisterId::VFRAME)) {
      claim = claim_in_frame(context_.bases.virtual_frame, record.Hdr.BasePointerOffset);
    } else if (part && !part->is_vector && part->width == context_.cpu.word_size) {
      const auto name = context_.cpu.register_numbered(part->number);
      const bool is_frame = (name == Register::sp && context_.cpu == kX64) ||
                            (name == Register::bp && context_.bases.has_frame_pointer);
      claim = claim_in_frame(FrameBases::Base{part->number}, record.Hdr.BasePointerOffset);
      if (claim && !is_frame) claim->kind = LocationClaim::Kind::in_memory;
    }
    if (!claim) return;
    // The record does not say how long a piece is. An integer that is wider than a register goes in halves.
    if (record.hasSpilledUDTMember() && !set_piece(*claim, record.offsetInParent(), context_.cpu.word_size))
      return;
    add_ranges(*claim, record);
  }

  void add_home(int32_t offset, std::span<const OffsetRange> scope) {
    auto claim = claim_in_frame(frame_base(), offset);
    for (size_t i = 0; claim && i < scope.size(); ++i) {
      claim->range = scope[i];
      claim->is_home = true;
      variable_.claims.push_back(*claim);
    }
  }

 private:
  [[nodiscard]] const std::optional<FrameBases::Base>& frame_base() const {
    return variable_.is_parameter ? context_.bases.parameters : context_.bases.locals;
  }

  bool set_piece(LocationClaim& claim, uint32_t offset, unsigned width) const {
    claim.piece_offset = offset;
    claim.piece_size = static_cast<uint32_t>(
        std::min<uint64_t>(scalar_size_at(context_.types, variable_.type, offset), width));
    return claim.piece_size != 0;
  }

  template <typename Ranged>
  void add_in_register(uint16_t id, std::optional<uint32_t> piece, bool is_doubtful, const Ranged& record) {
    const auto part = register_part(id, context_.cpu);
    if (!part) return;
    LocationClaim claim{
        .kind = part->is_second_byte ? LocationClaim::Kind::in_second_byte : LocationClaim::Kind::in_register,
        .base = part->number,
        .is_doubtful = is_doubtful};
    if (piece && !set_piece(claim, *piece, part->width)) return;
    // The rest of the register, or of the variable, could be anything.
    const uint32_t size = variable_.is_passed_by_pointer ? context_.cpu.word_size : variable_.size;
    if (!piece && (size > part->width || (variable_.is_passed_by_pointer && part->is_vector)))
      claim.is_doubtful = true;
    add_ranges(claim, record);
  }

  template <typename Ranged>
  void add_ranges(LocationClaim claim, const Ranged& record) {
    const auto start = context_.addresses.original_of({record.Range.ISectStart, record.Range.OffsetStart});
    if (!start) return;
    uint32_t at = 0;
    const auto add_until = [&](uint32_t end) {
      if (end <= at) return;
      for (const OffsetRange range : context_.addresses.ranges_of(*start + at, end - at)) {
        claim.range = range;
        variable_.claims.push_back(claim);
      }
    };
    std::vector<cv::LocalVariableAddrGap> gaps = record.Gaps;
    std::ranges::sort(gaps, {}, &cv::LocalVariableAddrGap::GapStartOffset);
    for (const cv::LocalVariableAddrGap& gap : gaps) {
      add_until(std::min(gap.GapStartOffset, record.Range.Range));
      at = std::max<uint32_t>(at, gap.GapStartOffset + gap.Range);
    }
    add_until(record.Range.Range);
  }

  const LocationRecords& context_;
  VariableClaims& variable_;
};

template <typename Symbol>
void decode_range(const Record& record, RangeDecoder& decoder) {
  if (const auto decoded = decode_symbol<Symbol>(record)) decoder.add(*decoded);
}

}  // namespace

bool is_range_record(const Record& record) {
  // Kinds from this one on are newer than LLVM, and some of them describe ranges.
  constexpr uint16_t kFirstUnknown = 0x1170;
  return (record.kind >= S_DEFRANGE && record.kind <= S_DEFRANGE_REGISTER_REL) ||
         record.kind >= kFirstUnknown;
}

void LocationRecords::add_range_record(const Record& record, std::span<const OffsetRange> scope,
                                       VariableClaims& variable) const {
  RangeDecoder decoder(*this, variable);
  if (record.kind == S_DEFRANGE_REGISTER) decode_range<cv::DefRangeRegisterSym>(record, decoder);
  if (record.kind == S_DEFRANGE_SUBFIELD_REGISTER)
    decode_range<cv::DefRangeSubfieldRegisterSym>(record, decoder);
  if (record.kind == S_DEFRANGE_FRAMEPOINTER_REL)
    decode_range<cv::DefRangeFramePointerRelSym>(record, decoder);
  if (record.kind == S_DEFRANGE_REGISTER_REL) decode_range<cv::DefRangeRegisterRelSym>(record, decoder);
  if (record.kind != S_DEFRANGE_FRAMEPOINTER_REL_FULL_SCOPE) return;
  if (const auto home = decode_symbol<cv::DefRangeFramePointerRelFullScopeSym>(record))
    decoder.add_home(home->Offset, scope);
}

std::optional<LocationRecords::FixedVariable> LocationRecords::fixed_variable_of(const Record& record) const {
  if (const auto local = record.kind == S_BPREL32 ? decode_symbol<cv::BPRelativeSym>(record) : std::nullopt) {
    const FrameBases::Base frame_pointer{static_cast<uint8_t>(cpu.dwarf_number_of(Register::bp))};
    return FixedVariable{
        local->Name, local->Type.getIndex(),
        bases.has_frame_pointer ? claim_in_frame(frame_pointer, local->Offset) : std::nullopt};
  }
  // Nothing says for how long the register keeps the value.
  if (const auto local = record.kind == S_REGISTER ? decode_symbol<cv::RegisterSym>(record) : std::nullopt)
    return FixedVariable{local->Name, local->Index.getIndex()};

  const auto local = record.kind == S_REGREL32 ? decode_symbol<cv::RegRelativeSym>(record) : std::nullopt;
  if (!local) return std::nullopt;
  std::optional<FrameBases::Base> base;
  if (local->Register == cv::RegisterId::VFRAME) {
    base = bases.virtual_frame;
  } else if (const auto part = register_part(static_cast<uint16_t>(local->Register), cpu);
             part && !part->is_vector && local->Register != cv::RegisterId::ESP) {
    base = {part->number};
  }
  return FixedVariable{local->Name, local->Type.getIndex(),
                       claim_in_frame(base, static_cast<int32_t>(local->Offset))};
}

}  // namespace symres::pdb
