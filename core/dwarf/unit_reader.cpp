#include "core/dwarf/unit_reader.hpp"

#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>

namespace symres::dwarf {
namespace {

namespace dw = llvm::dwarf;

std::string under(std::string_view folder, std::string_view path) {
  if (is_absolute(path)) return std::string(path);
  while (!folder.empty() && path.starts_with("./")) path.remove_prefix(2);
  return path.empty() || path == "." ? std::string(folder) : join_path(folder, path);
}

// Version 5 says in which forms its folders and files are written. LLVM runs wild on one that it does
// not know.
bool line_header_has_known_forms(llvm::DWARFUnit& unit) {
  uint64_t at = dw::toSectionOffset(unit.getUnitDIE().find(dw::DW_AT_stmt_list), 0);
  const llvm::DWARFDataExtractor data(unit.getLineSection().Data, unit.isLittleEndian(),
                                      unit.getAddressByteSize());
  dw::FormParams sizes{.Format = data.getInitialLength(&at).second};
  sizes.Version = data.getU16(&at);
  if (sizes.Version < 5) return true;
  sizes.AddrSize = data.getU8(&at);
  constexpr uint64_t kOneByteFields = 6;  // The segment size, and five before the number of opcodes
  at += kOneByteFields + sizes.getDwarfOffsetByteSize();
  const uint8_t opcodes = data.getU8(&at);
  at += std::max(opcodes, uint8_t{1}) - 1U;
  for (int list = 0; list < 2; ++list) {
    std::vector<dw::Form> forms(data.getU8(&at));
    for (dw::Form& form : forms) {
      data.getULEB128(&at);
      form = static_cast<dw::Form>(data.getULEB128(&at));
      if (form == dw::DW_FORM_indirect || form == dw::DW_FORM_implicit_const) return false;
    }
    const uint64_t count = data.getULEB128(&at);
    if (count > data.size()) return false;
    for (uint64_t i = 0; i < count * forms.size(); ++i) {
      if (!llvm::DWARFFormValue::skipValue(forms[i % forms.size()], data, &at, sizes)) return false;
    }
  }
  return true;
}

uint32_t small_number(llvm::DWARFDie entry, dw::Attribute attribute, uint32_t otherwise) {
  return static_cast<uint32_t>(dw::toUnsigned(entry.find(attribute), otherwise));
}

}  // namespace

std::optional<OffsetRange> Placement::code_range(uint64_t low, uint64_t high) const {
  const ModuleOffset begin{LinkAddress{has_thumb_bit ? align_down(low, 2) : low} - base};
  const bool at_zero = low == 0 && layout->base.method != BaseMethod::none;
  if (high <= low || at_zero || !layout->is_code(begin)) return std::nullopt;
  return OffsetRange::of_size(begin, high - low);
}

std::vector<OffsetRange> code_ranges(llvm::DWARFDie entry, const Placement& placement, DwarfFile& file) {
  std::vector<OffsetRange> ranges;
  auto listed = entry.getAddressRanges();
  if (!listed) {
    file.report(listed.takeError());
    return ranges;
  }
  for (const llvm::DWARFAddressRange& addresses : *listed) {
    if (const auto range = placement.code_range(addresses.LowPC, addresses.HighPC)) ranges.push_back(*range);
  }
  return ranges;
}

void UnitReader::read_lines(llvm::DWARFUnit& unit, const std::function<void(std::string_view)>& note_path) {
  if (!unit.getUnitDIE().find(dw::DW_AT_stmt_list)) return;
  if (!line_header_has_known_forms(unit)) {
    file_.report(
        llvm::createStringError(llvm::inconvertibleErrorCode(), "a line table's header cannot be read"));
    return;
  }
  const llvm::DWARFDebugLine::LineTable* table = file_.context().getLineTableForUnit(&unit);
  if (table == nullptr) return;
  read_files(table->Prologue, names_.string_of(unit.getUnitDIE().find(dw::DW_AT_comp_dir)));
  if (note_path) {
    for (const auto& folder : table->Prologue.IncludeDirectories) note_path(names_.string_of(folder));
    for (const auto& file : table->Prologue.FileNames) note_path(names_.string_of(file.Name));
  }
  contents_.lines.reserve(table->Rows.size());
  for (const auto& sequence : table->Sequences) {
    if (!placement_.code_range(sequence.LowPC, sequence.HighPC)) continue;
    for (size_t i = sequence.FirstRowIndex; i + 1 < sequence.LastRowIndex; ++i) {
      const auto& row = table->Rows[i];
      const OffsetRange range{{LinkAddress{row.Address.Address} - placement_.base},
                              {LinkAddress{table->Rows[i + 1].Address.Address} - placement_.base}};
      if (!range.empty()) contents_.lines.push_back({range, {row.File, row.Line, row.Column}});
    }
  }
  contents_.lines.shrink_to_fit();
  file_.context().clearLineTableForUnit(&unit);
}

void UnitReader::read_files(const llvm::DWARFDebugLine::Prologue& header, std::string_view build_folder) {
  // Before version 5 both lists count from one, and folder zero is the build folder unlisted.
  std::vector<std::string> folders;
  if (header.getVersion() < 5) {
    folders.emplace_back(build_folder);
    contents_.files.emplace_back();
  }
  for (const llvm::DWARFFormValue& folder : header.IncludeDirectories) {
    const std::string_view name = names_.string_of(folder);
    folders.push_back(folders.empty() ? std::string(name) : under(folders.front(), name));
  }
  for (const auto& file : header.FileNames) {
    const std::string_view folder = file.DirIdx < folders.size() ? folders[file.DirIdx] : std::string_view();
    const std::string_view name = names_.string_of(file.Name);
    contents_.files.push_back(name.empty() ? name : contents_.strings.keep(under(folder, name)));
  }
}

void UnitReader::read_scopes(llvm::DWARFUnit& unit) {
  // For each entry, the scope whose code it describes. A parent always precedes its children.
  std::vector<uint32_t> scope_of(unit.getNumDIEs(), kNoIndex);
  for (uint32_t i = 0; i < scope_of.size(); ++i) {
    const llvm::DWARFDie entry = unit.getDIEAtIndex(i);
    const uint32_t parent = entry.getDebugInfoEntry()->getParentIdx().value_or(i);
    const uint32_t enclosing = parent < i ? scope_of[parent] : kNoIndex;
    if (entry.getTag() == dw::DW_TAG_subprogram) {
      scope_of[i] = add_scope(entry, kNoIndex);
    } else if (entry.getTag() == dw::DW_TAG_inlined_subroutine && enclosing != kNoIndex) {
      scope_of[i] = add_scope(entry, enclosing);
    } else {
      scope_of[i] = enclosing;
    }
  }
}

uint32_t UnitReader::add_scope(llvm::DWARFDie entry, uint32_t parent) {
  const std::vector<OffsetRange> ranges = code_ranges(entry, placement_, file_);
  // An inlined call without code of its own can still hold others that have some.
  if (ranges.empty() && parent == kNoIndex) return kNoIndex;
  const auto index = static_cast<uint32_t>(contents_.scopes.size());
  const FunctionNames::Named named = names_.name_of(entry);
  Scope scope{
      .name = named.name, .parent = parent, .binding = named.external ? Binding::global : Binding::local};
  if (parent == kNoIndex) {
    scope.entry = ranges.front().begin;
  } else {
    scope.call = {small_number(entry, dw::DW_AT_call_file, kNoIndex),
                  small_number(entry, dw::DW_AT_call_line, 0), small_number(entry, dw::DW_AT_call_column, 0)};
  }
  contents_.scopes.push_back(scope);
  for (const OffsetRange range : ranges) contents_.scope_ranges.push_back({range, index});
  return index;
}

}  // namespace symres::dwarf
