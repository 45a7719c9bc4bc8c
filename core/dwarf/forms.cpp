#include "core/dwarf/forms.hpp"

namespace symres::dwarf {

using enum dw::Form;

namespace {

bool is_among(uint16_t form, std::initializer_list<dw::Form> forms) {
  return std::ranges::find(forms, form) != forms.end();
}

}  // namespace

bool Value::is_string() const {
  return is_among(form, {DW_FORM_strp, DW_FORM_string, DW_FORM_line_strp, DW_FORM_strx, DW_FORM_strx1,
                         DW_FORM_strx2, DW_FORM_strx3, DW_FORM_strx4, DW_FORM_GNU_str_index});
}

bool Value::is_address() const {
  return is_among(form, {DW_FORM_addr, DW_FORM_addrx, DW_FORM_addrx1, DW_FORM_addrx2, DW_FORM_addrx3,
                         DW_FORM_addrx4, DW_FORM_GNU_addr_index});
}

bool Value::is_constant() const {
  return is_among(form, {DW_FORM_data1, DW_FORM_data2, DW_FORM_data4, DW_FORM_data8, DW_FORM_implicit_const,
                         DW_FORM_udata, DW_FORM_sdata});
}

bool Value::is_local_reference() const { return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata; }

bool Value::is_in_alternate() const {
  return is_among(form, {DW_FORM_GNU_ref_alt, DW_FORM_ref_sup4, DW_FORM_ref_sup8, DW_FORM_GNU_strp_alt,
                         DW_FORM_strp_sup});
}

uint8_t size_of_form(uint64_t form, const Encoding& encoding) {
  if (form > UINT16_MAX) return kVariableSize;
  const dw::FormParams sizes = {encoding.version, encoding.address_size,
                                encoding.offset_size == 8 ? dw::DWARF64 : dw::DWARF32};
  return dw::getFixedFormByteSize(static_cast<dw::Form>(form), sizes).value_or(kVariableSize);
}

Value read_variable_value(Cursor& cursor, uint64_t form, const Encoding& encoding) {
  if (form == DW_FORM_indirect) {
    form = cursor.unsigned_leb();
    if (const uint8_t size = size_of_form(form, encoding); size <= 8)
      return {static_cast<uint16_t>(form), size == 0 ? 1 : cursor.integer(size)};
  }
  Value value = {static_cast<uint16_t>(form), cursor.position()};
  switch (form) {
    case DW_FORM_string:
      cursor.c_string();
      break;
    case DW_FORM_exprloc:
    case DW_FORM_block:
      cursor.skip(cursor.unsigned_leb());
      break;
    case DW_FORM_block1:
      cursor.skip(cursor.u8());
      break;
    case DW_FORM_block2:
    case DW_FORM_block4:
      cursor.skip(cursor.integer(form == DW_FORM_block2 ? 2 : 4));
      break;
    case DW_FORM_sdata:
      value.number = static_cast<uint64_t>(cursor.signed_leb());
      break;
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
      value.number = cursor.unsigned_leb();
      break;
    case DW_FORM_LLVM_addrx_offset:
      cursor.unsigned_leb();
      cursor.skip(4);
      break;
    default:
      cursor.fail();
  }
  return value;
}

}  // namespace symres::dwarf
