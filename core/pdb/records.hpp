#pragma once

#include <llvm/DebugInfo/CodeView/CodeView.h>

#include "core/pdb/pdb_file.hpp"

namespace symres::pdb {

// Holds a CodeView symbol or type record: a length, a kind and a body.
struct Record {
  uint16_t kind = 0;
  Bytes body;

  [[nodiscard]] uint64_t size() const { return body.size() + 4; }
};

// Returns the record that starts `bytes`, or nothing if it is not whole.
inline std::optional<Record> first_record(Bytes bytes) {
  const uint16_t length = bytes.u16(0);
  if (length < 2 || !bytes.holds(2, length)) return std::nullopt;
  return Record{bytes.u16(2), bytes.slice(4, length - 2U)};
}

// Calls `visit` with each record. Returns false if the records end before the bytes do.
template <typename Visit>
bool for_each_record(Bytes bytes, Visit visit) {
  while (const auto record = first_record(bytes)) {
    visit(*record);
    bytes = bytes.slice(record->size());
  }
  return bytes.size() < 4;
}

// Reads an address in the form that most records use: an offset followed by its section.
inline SectionOffset place_at(Bytes body, uint64_t position) {
  return {body.u16(position + 4), body.u32(position)};
}

struct Procedure {
  std::string_view name;
  SectionOffset start;
  uint32_t size = 0;
  Binding binding = Binding::local;
};

inline std::optional<Procedure> as_procedure(const Record& record) {
  using enum llvm::codeview::SymbolKind;
  const bool global = record.kind == S_GPROC32 || record.kind == S_GPROC32_ID;
  const bool local = record.kind == S_LPROC32 || record.kind == S_LPROC32_ID ||
                     record.kind == S_LPROC32_DPC || record.kind == S_LPROC32_DPC_ID;
  if (!global && !local) return std::nullopt;
  // The record holds three links to other records, the size, two debug offsets, the type, the address, flags
  // and the name.
  return Procedure{record.body.c_string(35), place_at(record.body, 28), record.body.u32(12),
                   global ? Binding::global : Binding::local};
}

struct DataSymbol {
  std::string_view name;
  SectionOffset start;
  uint32_t type = 0;
  Binding binding = Binding::local;
};

// Returns the variable that a data record describes, or nothing for any other record. Jump tables have a data
// record too, without a name, and give nothing.
inline std::optional<DataSymbol> as_variable(const Record& record) {
  const bool global = record.kind == llvm::codeview::S_GDATA32;
  if ((!global && record.kind != llvm::codeview::S_LDATA32) || record.body.u8(10) == 0) return std::nullopt;
  return DataSymbol{record.body.c_string(10), place_at(record.body, 4), record.body.u32(0),
                    global ? Binding::global : Binding::local};
}

inline std::optional<Procedure> as_thunk(const Record& record) {
  if (record.kind != llvm::codeview::S_THUNK32) return std::nullopt;
  // The record holds three links, the address, the size, a kind and the name.
  return Procedure{record.body.c_string(21), place_at(record.body, 12), record.body.u16(18)};
}

}  // namespace symres::pdb
