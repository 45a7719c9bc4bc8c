#include "core/companion/die_writer.hpp"

#include "core/base/text.hpp"

namespace symres::companion {

namespace dw = llvm::dwarf;

uint64_t DieWriter::begin_unit() {
  constexpr unsigned kVersion = 4;
  unit_start_ = info_.size();
  info_.u32(0).u16(kVersion).u32(before_.abbreviations).u8(address_size_);
  return before_.info + unit_start_;
}

void DieWriter::end_unit() { info_.patch(unit_start_, info_.size() - unit_start_ - 4, 4); }

ByteWriter& DieWriter::declare(Attribute attribute, dw::Form form) {
  abbreviation_.unsigned_leb(attribute).unsigned_leb(form);
  return values_;
}

DieWriter& DieWriter::text(Attribute attribute, std::string_view value) {
  const auto [known, added] =
      offset_of_string_.try_emplace(std::string(value), before_.strings + strings_.size());
  if (added) strings_.c_string(with_controls_masked(value));
  declare(attribute, dw::DW_FORM_strp).u32(known->second);
  return *this;
}

DieWriter& DieWriter::number(Attribute attribute, uint64_t value) {
  declare(attribute, dw::DW_FORM_udata).unsigned_leb(value);
  return *this;
}

DieWriter& DieWriter::flag(Attribute attribute) {
  declare(attribute, dw::DW_FORM_flag_present);
  return *this;
}

DieWriter& DieWriter::address(Attribute attribute, uint64_t value) {
  declare(attribute, dw::DW_FORM_addr).integer(value, address_size_);
  return *this;
}

DieWriter& DieWriter::section_offset(Attribute attribute, uint64_t value) {
  declare(attribute, dw::DW_FORM_sec_offset).u32(value);
  return *this;
}

DieWriter& DieWriter::reference(Attribute attribute, uint64_t entry) {
  declare(attribute, dw::DW_FORM_ref4).u32(entry);
  return *this;
}

uint64_t DieWriter::entry(dw::Tag tag, bool has_children) {
  const std::string abbreviation = ByteWriter()
                                       .unsigned_leb(tag)
                                       .u8(has_children ? 1 : 0)
                                       .raw(std::exchange(abbreviation_, {}).bytes())
                                       .u16(0)
                                       .take();
  const auto [known, added] =
      code_of_abbreviation_.try_emplace(abbreviation, code_of_abbreviation_.size() + 1);
  if (added) abbreviations_.unsigned_leb(known->second).raw(abbreviation);
  const uint64_t offset = info_.size() - unit_start_;
  info_.unsigned_leb(known->second).raw(std::exchange(values_, {}).bytes());
  return offset;
}

}  // namespace symres::companion
