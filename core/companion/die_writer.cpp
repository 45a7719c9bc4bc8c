#include "core/companion/die_writer.hpp"

#include <llvm/Support/xxhash.h>
#include <utility>

#include "core/base/bytes.hpp"
#include "core/base/text.hpp"

namespace symres::companion {

uint64_t DieWriter::begin_unit() {
  constexpr unsigned kVersion = 4;
  unit_start_ = info_.size();
  info_.u32(0).u16(kVersion).u32(before_.abbreviations).u8(address_size_);
  return before_.info + unit_start_;
}

uint64_t DieWriter::end_unit() {
  info_.patch(unit_start_, info_.size() - unit_start_ - 4, 4);
  return info_.size() - unit_start_;
}

DieWriter::Label DieWriter::new_labels(size_t count) {
  label_offsets_.resize(label_offsets_.size() + count);
  return static_cast<Label>(label_offsets_.size() - count);
}

DieWriter& DieWriter::place(Label label) {
  label_offsets_[static_cast<uint32_t>(label)] = static_cast<uint32_t>(before_.info + info_.size());
  return *this;
}

ByteWriter& DieWriter::declare(dw::Attribute attribute, dw::Form form) {
  abbreviation_.unsigned_leb(attribute).unsigned_leb(form);
  return values_;
}

// A string whose hash is taken by another is simply written again.
uint32_t DieWriter::string_offset(std::string_view value) {
  const auto offset = static_cast<uint32_t>(before_.strings + strings_.size());
  const auto [known, added] = string_of_hash_.try_emplace(llvm::xxh3_64bits(value) & INT32_MAX, offset);
  if (!added && string_at(known->second) == value) return known->second;
  strings_.c_string(masked_name(value));
  return offset;
}

DieWriter& DieWriter::text(dw::Attribute attribute, std::string_view value) {
  declare(attribute, dw::DW_FORM_strp).u32(string_offset(value));
  return *this;
}

DieWriter& DieWriter::path(dw::Attribute attribute, std::string_view value) {
  declare(attribute, dw::DW_FORM_string).c_string(with_controls_masked(value));
  return *this;
}

DieWriter& DieWriter::number(dw::Attribute attribute, uint64_t value) {
  declare(attribute, dw::DW_FORM_udata).unsigned_leb(value);
  return *this;
}

DieWriter& DieWriter::signed_number(dw::Attribute attribute, int64_t value) {
  declare(attribute, dw::DW_FORM_sdata).signed_leb(value);
  return *this;
}

DieWriter& DieWriter::flag(dw::Attribute attribute) {
  declare(attribute, dw::DW_FORM_flag_present);
  return *this;
}

DieWriter& DieWriter::address(dw::Attribute attribute, uint64_t value) {
  declare(attribute, dw::DW_FORM_addr).integer(value, address_size_);
  return *this;
}

DieWriter& DieWriter::section_offset(dw::Attribute attribute, uint64_t value) {
  declare(attribute, dw::DW_FORM_sec_offset).u32(value);
  return *this;
}

DieWriter& DieWriter::expression(dw::Attribute attribute, std::string_view operations) {
  declare(attribute, dw::DW_FORM_exprloc).unsigned_leb(operations.size()).raw(operations);
  return *this;
}

DieWriter& DieWriter::block(dw::Attribute attribute, std::string_view bytes) {
  declare(attribute, dw::DW_FORM_block).unsigned_leb(bytes.size()).raw(bytes);
  return *this;
}

DieWriter& DieWriter::reference(dw::Attribute attribute, std::optional<Label> label) {
  if (!label) return *this;
  references_.push_back(static_cast<uint32_t>(values_.size()));
  declare(attribute, dw::DW_FORM_ref_addr).u32(static_cast<uint32_t>(*label));
  return *this;
}

uint32_t DieWriter::entry(dw::Tag tag, bool has_children) {
  // Each abbreviation has an even code without children, and the next code with them.
  const uint64_t attributes_size = abbreviation_.size();
  abbreviation_.u16(tag);
  const auto [known, added] =
      code_of_abbreviation_.try_emplace(abbreviation_.bytes(), 2 * (code_of_abbreviation_.size() + 1));
  for (unsigned children = 0; added && children < 2; ++children)
    abbreviations_.unsigned_leb(known->second + children)
        .unsigned_leb(tag)
        .u8(children)
        .raw(std::string_view(abbreviation_.bytes()).substr(0, attributes_size))
        .u16(0);
  const auto offset = static_cast<uint32_t>(info_.size() - unit_start_);
  childless_parent_ = has_children ? std::optional(info_.size()) : std::nullopt;
  info_.unsigned_leb(known->second + (has_children ? 1 : 0));
  for (; first_reference_ < references_.size(); ++first_reference_)
    references_[first_reference_] += static_cast<uint32_t>(info_.size());
  info_.raw(values_.bytes());
  abbreviation_.clear();
  values_.clear();
  return offset;
}

void DieWriter::end_children() {
  if (const auto parent = std::exchange(childless_parent_, std::nullopt)) {
    info_.patch(*parent, Bytes(info_.bytes()).u8(*parent) - 1U, 1);
  } else {
    info_.u8(0);
  }
}

std::string DieWriter::take_info() {
  for (const uint32_t at : references_) info_.patch(at, label_offsets_[Bytes(info_.bytes()).u32(at)], 4);
  references_ = std::vector<uint32_t>();
  return info_.take();
}

}  // namespace symres::companion
