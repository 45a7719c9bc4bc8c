#include "core/dwarf/survey.hpp"

#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>

#include "core/dwarf/unit_reader.hpp"

namespace symres::dwarf {
namespace {

namespace dw = llvm::dwarf;

bool is_c(uint64_t language) {
  return language == dw::DW_LANG_C89 || language == dw::DW_LANG_C || language == dw::DW_LANG_C99 ||
         language == dw::DW_LANG_C11 || language == dw::DW_LANG_C17 || language == dw::DW_LANG_Mips_Assembler;
}

// Debuggers follow these without looking for a cycle. Only a structure or a function type may close one.
bool leads_on(dw::Tag tag, dw::Attribute attribute) {
  if (attribute == dw::DW_AT_abstract_origin || attribute == dw::DW_AT_specification) return true;
  return attribute == dw::DW_AT_type && tag != dw::DW_TAG_subroutine_type && dw::isType(tag);
}

std::optional<Survey::NameKind> kind_of_name(dw::Tag tag) {
  if (tag == dw::DW_TAG_subprogram) return Survey::NameKind::function;
  if (tag == dw::DW_TAG_variable || tag == dw::DW_TAG_enumerator) return Survey::NameKind::variable;
  return dw::isType(tag) ? std::optional(Survey::NameKind::type) : std::nullopt;
}

// The start of the entry that follows the first range of a list, as far as a terminator would reach.
std::string_view after_first_range(const Image& file, const llvm::DWARFUnit& unit, uint64_t at) {
  const unsigned word = unit.getAddressByteSize();
  const Bytes lists = file.section(unit.getVersion() < 5 ? ".debug_ranges" : ".debug_rnglists");
  if (unit.getVersion() < 5) {
    const bool sets_base = sign_extend(lists.integer(at, word), word * 8) == UINT64_MAX;
    return lists.slice(at + (word * (sets_base ? 4 : 2)), 2 * word).text();
  }
  if (lists.u8(at) == dw::DW_RLE_base_address) at += 1 + word;
  const llvm::DataExtractor data(lists.text(), true, static_cast<uint8_t>(word));
  const uint8_t kind = data.getU8(&at);
  if (kind != dw::DW_RLE_offset_pair && kind != dw::DW_RLE_start_length && kind != dw::DW_RLE_start_end)
    return {};
  kind == dw::DW_RLE_offset_pair ? data.getULEB128(&at) : data.getAddress(&at);
  kind == dw::DW_RLE_start_end ? data.getAddress(&at) : data.getULEB128(&at);
  return lists.slice(at, 1).text();
}

class Surveyor {
 public:
  Surveyor(const Image& file, const Layout& layout)
      : placement_{&layout, layout.base.address},
        file_(file, [this](const std::string& text) { fault_ = text.substr(text.find(": ") + 2); }),
        starts_(file.section(".debug_info").size()) {}

  Result<Survey> run(const Progress& progress) {
    uint64_t end = 0;
    for (const auto& unit : file_.context().info_section_units()) {
      if (!fault_.empty() || !file_.is_readable(*unit, true)) break;
      read_unit(*unit);
      end = unit->getNextUnitOffset();
      progress(static_cast<double>(end) / static_cast<double>(starts_.size()));
    }
    const std::string_view rest = file_.image().section(".debug_info").slice(end).text();
    require(rest.find_first_not_of('\0') == std::string_view::npos, "a unit cannot be read", end);
    for (const uint64_t target : targets_)
      require(target < starts_.size() && starts_[target], "a reference misses its entry", target);
    if (fault_.empty()) check_for_cycles();
    if (!fault_.empty()) return fail("{}", fault_);
    return std::move(survey_);
  }

 private:
  void require(bool holds, std::string_view fault, uint64_t offset) {
    if (!holds && fault_.empty()) fault_ = fmt::format("{} at {}", fault, hex(offset));
  }

  void read_unit(llvm::DWARFUnit& unit) {
    const llvm::DWARFDie root = unit.getUnitDIE();
    require(dw::isUnitType(root.getTag()) &&
                unit.getAddressByteSize() == file_.image().architecture().address_size,
            "a unit has a wrong header", unit.getOffset());
    survey_.needs_other_files |= unit.getDWOId().has_value();
    survey_.is_plain_c &=
        root.getTag() == dw::DW_TAG_compile_unit && is_c(dw::toUnsigned(root.find(dw::DW_AT_language), 0));
    survey_.units.push_back({unit.getOffset(), unit.getNextUnitOffset() - unit.getOffset(),
                             code_ranges(root, placement_, file_)});
    for (uint32_t i = 0; i < unit.getNumDIEs() && fault_.empty(); ++i) {
      if (const llvm::DWARFDie entry = unit.getDIEAtIndex(i); !entry.isNULL()) read_entry(entry);
    }
    require(!root.hasChildren() || unit.getDIEAtIndex(unit.getNumDIEs() - 1).isNULL(), "a unit ends early",
            unit.getOffset());
    if (fault_.empty()) read_lines(unit);
  }

  void read_entry(llvm::DWARFDie entry) {
    const uint64_t offset = entry.getOffset();
    require(offset < starts_.size() && !dw::TagString(entry.getTag()).empty(), "an entry is of no known kind",
            offset);
    if (!fault_.empty()) return;
    starts_[offset] = true;
    Survey::Name name;
    bool is_declaration = false;
    for (const llvm::DWARFAttribute& attribute : entry.attributes()) {
      const std::string_view text = read_value(entry, attribute.Attr, attribute.Value);
      if (attribute.Attr == dw::DW_AT_name) name.text = text;
      name.external |= attribute.Attr == dw::DW_AT_external;
      is_declaration |= attribute.Attr == dw::DW_AT_declaration;
      if (attribute.Attr == dw::DW_AT_comp_dir || (attribute.Attr == dw::DW_AT_name && !entry.getParent()))
        note_path(text);
    }
    const auto kind = kind_of_name(entry.getTag());
    // A variable's definition takes its name from its declaration.
    if (!kind || name.text.empty() || (is_declaration && kind != Survey::NameKind::variable)) return;
    const llvm::DWARFDie owner = entry.getTag() == dw::DW_TAG_enumerator ? entry.getParent() : entry;
    name.kind = *kind;
    if (owner && owner.getDebugInfoEntry()->getParentIdx() == 0U) survey_.units.back().names.push_back(name);
  }

  // Returns the value if it is a string.
  std::string_view read_value(llvm::DWARFDie entry, dw::Attribute attribute,
                              const llvm::DWARFFormValue& value) {
    using Value = llvm::DWARFFormValue;
    const dw::Form form = value.getForm();
    const llvm::DWARFUnit& unit = *entry.getDwarfUnit();
    if (form == dw::DW_FORM_GNU_ref_alt || form == dw::DW_FORM_GNU_strp_alt || form == dw::DW_FORM_strp_sup) {
      survey_.needs_other_files = true;
    } else if (value.isFormClass(Value::FC_String)) {
      auto text = value.getAsCString();
      if (text) return *text;
      file_.report(text.takeError());
    } else if (value.isFormClass(Value::FC_Reference) && form != dw::DW_FORM_ref_sig8) {
      const uint64_t target = value.getRawUValue() + (form == dw::DW_FORM_ref_addr ? 0 : unit.getOffset());
      survey_.is_plain_c &= form != dw::DW_FORM_ref_addr;
      require(form == dw::DW_FORM_ref_addr || target < unit.getNextUnitOffset(),
              "a reference leaves its unit", entry.getOffset());
      if (leads_on(entry.getTag(), attribute)) leads_.emplace_back(entry.getOffset(), target);
      if (attribute != dw::DW_AT_sibling) targets_.push_back(target);
      require(
          attribute != dw::DW_AT_sibling || (entry.getSibling() && entry.getSibling().getOffset() == target),
          "a link to a sibling is wrong", entry.getOffset());
    } else if (attribute == dw::DW_AT_ranges) {
      const bool is_split =
          code_ranges(entry, placement_, file_).size() > 1 && entry.getTag() == dw::DW_TAG_subprogram;
      if (is_split && form == dw::DW_FORM_sec_offset)
        survey_.after_first_parts.push_back(after_first_range(file_.image(), unit, value.getRawUValue()));
    } else if (attribute == dw::DW_AT_location && form == dw::DW_FORM_sec_offset) {
      const Bytes lists = file_.image().section(unit.getVersion() < 5 ? ".debug_loc" : ".debug_loclists");
      require(value.getRawUValue() < lists.size(), "a list of locations is missing", entry.getOffset());
    }
    return {};
  }

  void note_path(std::string_view path) {
    if (contains(path, "\\")) survey_.paths_with_backslashes.push_back(path);
  }

  void read_lines(llvm::DWARFUnit& unit) {
    UnitReader reader(file_, nullptr, placement_);
    reader.read_lines(unit, [&](std::string_view path) { note_path(path); });
    const UnitContents contents = reader.take();
    for (const auto& line : contents.lines)
      require(line.value.file < contents.files.size(), "a line has no file", unit.getOffset());
    for (const std::string_view file : contents.files) survey_.source_files.emplace(file);
  }

  void check_for_cycles() {
    constexpr int kLongestChain = 1000;
    for (auto [start, next] : leads_) {
      int length = 0;
      for (; length < kLongestChain; ++length) {
        const auto lead = std::ranges::lower_bound(leads_, std::pair(next, uint64_t{0}));
        if (lead == leads_.end() || lead->first != next) break;
        next = lead->second;
      }
      require(length < kLongestChain, "references form a circle", start);
    }
  }

  Placement placement_;
  std::string fault_;
  DwarfFile file_;
  Survey survey_;
  std::vector<bool> starts_;  // Of entries
  std::vector<uint64_t> targets_;
  std::vector<std::pair<uint64_t, uint64_t>> leads_;  // In the order of the file
};

}  // namespace

Result<Survey> survey(const Image& file, const Layout& layout, const Progress& progress) {
  return Surveyor(file, layout).run(progress);
}

}  // namespace symres::dwarf
