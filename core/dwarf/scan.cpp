#include "core/dwarf/scan.hpp"

#include "core/base/text.hpp"
#include "core/dwarf/dwarf_file.hpp"
#include "core/dwarf/line_table.hpp"

namespace symres::dwarf {
namespace {

bool is_c(uint64_t language) {
  return language == dw::DW_LANG_C89 || language == dw::DW_LANG_C || language == dw::DW_LANG_C99 ||
         language == dw::DW_LANG_C11 || language == dw::DW_LANG_C17 || language == dw::DW_LANG_Mips_Assembler;
}

// Returns whether an attribute is a reference that debuggers follow without looking for a cycle. Only a
// structure or a function type may close one.
bool must_not_form_cycle(dw::Tag tag, uint16_t attribute) {
  if (attribute == dw::DW_AT_abstract_origin || attribute == dw::DW_AT_specification) return true;
  return attribute == dw::DW_AT_type && tag != dw::DW_TAG_subroutine_type && dw::isType(tag);
}

std::optional<DwarfScan::NameKind> kind_of_name(dw::Tag tag) {
  if (tag == dw::DW_TAG_subprogram) return DwarfScan::NameKind::function;
  if (tag == dw::DW_TAG_variable || tag == dw::DW_TAG_enumerator) return DwarfScan::NameKind::variable;
  return dw::isType(tag) ? std::optional(DwarfScan::NameKind::type) : std::nullopt;
}

// Returns the start of the list entry that follows the first range of a range list, as far as a terminator
// would reach.
std::string_view after_first_range(const Unit& unit, uint64_t at) {
  const unsigned word = unit.header().encoding.address_size;
  const Sections& sections = unit.sections();
  if (unit.header().encoding.version < 5) {
    const bool sets_base = sign_extend(sections.ranges.integer(at, word), word * 8) == UINT64_MAX;
    return sections.ranges.slice(at + (word * (sets_base ? 4 : 2)), 2 * word).text();
  }
  if (sections.range_lists.u8(at) == dw::DW_RLE_base_address) at += 1 + word;
  Cursor list = sections.at(sections.range_lists, at);
  const uint8_t kind = list.u8();
  if (kind != dw::DW_RLE_offset_pair && kind != dw::DW_RLE_start_length && kind != dw::DW_RLE_start_end)
    return {};
  kind == dw::DW_RLE_offset_pair ? list.unsigned_leb() : list.integer(word);
  kind == dw::DW_RLE_start_end ? list.integer(word) : list.unsigned_leb();
  return sections.range_lists.slice(list.position(), 1).text();
}

class Scanner {
 public:
  Scanner(const Image& image, const Layout& layout)
      : image_(image),
        placement_{&layout, layout.base.address},
        file_(image, nullptr),
        starts_(file_.sections().info.size()) {}

  Result<DwarfScan> run(const Progress& progress) {
    note(file_.for_each_unit([&](const UnitHeader& header) {
      if (!fault_.empty()) return;
      note(Unit::read(file_.sections(), header.offset, Unit::Reach::all_dies).map([&](const Unit& unit) {
        read_unit(unit);
      }));
      progress(static_cast<double>(header.end) / static_cast<double>(starts_.size()));
    }));
    for (const uint64_t target : targets_)
      require(target < starts_.size() && starts_[target], "a reference misses its die", target);
    if (fault_.empty()) check_for_cycles();
    if (!fault_.empty()) return fail("{}", fault_);
    return std::move(scan_);
  }

 private:
  void note(const Result<void>& outcome) {
    if (!outcome && fault_.empty()) fault_ = outcome.error().message;
  }

  void require(bool holds, std::string_view fault, uint64_t offset) {
    if (!holds && fault_.empty()) fault_ = fmt::format("{} at {}", fault, hex(offset));
  }

  std::vector<OffsetRange> code_of(const Unit& unit, const Die& die) {
    const auto code = placement_.code_of(unit, die);
    if (!code) note(failure_of(code));
    return code.value_or(std::vector<OffsetRange>());
  }

  void read_unit(const Unit& unit) {
    const UnitHeader& header = unit.header();
    const Die root = unit.root();
    require(dw::isUnitType(root.tag()) && header.encoding.address_size == image_.architecture().address_size,
            "a unit has a wrong header", header.offset);
    scan_.needs_other_files |= header.split_id.has_value();
    scan_.is_plain_c &=
        root.tag() == dw::DW_TAG_compile_unit && is_c(unit.find(root, dw::DW_AT_language).number);
    scan_.units.push_back({header.offset, header.end - header.offset, code_of(unit, root)});
    bool is_closed = !root.abbreviation->has_children;
    siblings_.clear();
    note(unit.for_each_die([&](const Die& die, size_t depth) {
      siblings_.resize(depth + 1);
      const uint64_t promised = std::exchange(siblings_[depth], 0);
      require(promised == 0 || promised == die.offset, "a link to a sibling is wrong", die.offset);
      is_closed |= !die && depth == 1;
      if (die && fault_.empty()) read_entry(unit, die, depth);
    }));
    require(is_closed, "a unit ends early", header.offset);
    if (fault_.empty()) read_line_table(unit);
  }

  void read_entry(const Unit& unit, const Die& die, size_t depth) {
    require(!dw::TagString(die.tag()).empty(), "a DIE is of no known kind", die.offset);
    starts_[die.offset] = true;
    DwarfScan::Name name;
    bool is_declaration = false;
    unit.for_each_attribute(die, [&](uint16_t attribute, Value value) {
      const std::string_view text = check_value(unit, die, attribute, value);
      if (attribute == dw::DW_AT_name) name.text = text;
      name.external |= attribute == dw::DW_AT_external;
      is_declaration |= attribute == dw::DW_AT_declaration;
      if (attribute == dw::DW_AT_comp_dir || (attribute == dw::DW_AT_name && depth == 0)) {
        note_path(text);
      } else if (attribute != dw::DW_AT_const_value && !is_printable(text)) {
        scan_.unprintable_names.push_back(text);
      }
    });
    const auto kind = kind_of_name(die.tag());
    // A variable's definition takes its name from its declaration.
    if (!kind || name.text.empty() || (is_declaration && kind != DwarfScan::NameKind::variable)) return;
    name.kind = *kind;
    if (depth == (die.tag() == dw::DW_TAG_enumerator ? 2U : 1U)) scan_.units.back().names.push_back(name);
  }

  // Validates an attribute's value, and returns it if it is a string.
  std::string_view check_value(const Unit& unit, const Die& die, uint16_t attribute, Value value) {
    const bool is_absolute = value.form == dw::DW_FORM_ref_addr;
    if (value.is_local_reference() || is_absolute) {
      const uint64_t target = value.number + (is_absolute ? 0 : unit.header().offset);
      scan_.is_plain_c &= !is_absolute;
      require(is_absolute || unit.holds(target), "a reference leaves its unit", die.offset);
      if (must_not_form_cycle(die.tag(), attribute)) leads_.emplace_back(die.offset, target);
      attribute == dw::DW_AT_sibling ? void(siblings_.back() = target) : targets_.push_back(target);
    } else if (value.is_in_alternate()) {
      scan_.needs_other_files = true;
    } else if (value.is_string()) {
      const auto text = unit.string_of(value);
      require(text.has_value(), "a string cannot be read", die.offset);
      return text.value_or("");
    } else if (attribute == dw::DW_AT_ranges) {
      const bool is_split = code_of(unit, die).size() > 1 && die.tag() == dw::DW_TAG_subprogram;
      if (is_split && value.form == dw::DW_FORM_sec_offset)
        scan_.after_first_parts.push_back(after_first_range(unit, value.number));
    } else if (attribute == dw::DW_AT_location && value.form == dw::DW_FORM_sec_offset) {
      const Bytes lists =
          image_.section(unit.header().encoding.version < 5 ? ".debug_loc" : ".debug_loclists");
      require(value.number < lists.size(), "a list of locations is missing", die.offset);
    }
    return {};
  }

  void note_path(std::string_view path) {
    if (!is_printable(path)) scan_.unprintable_paths.push_back(path);
    if (contains(path, "\\")) scan_.paths_with_backslashes.push_back(path);
  }

  void read_line_table(const Unit& unit) {
    UnitContents contents;
    note(read_lines(unit, placement_, contents, {.path = [&](std::string_view path) { note_path(path); }}));
    for (const auto& line : contents.lines)
      require(line.value.file < contents.files.size(), "a line has no file", unit.header().offset);
    for (const std::string_view file : contents.files) scan_.source_files.emplace(with_controls_masked(file));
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
      if (!fault_.empty()) return;
    }
  }

  const Image& image_;
  Placement placement_;
  DwarfFile file_;
  std::string fault_;
  DwarfScan scan_;
  std::vector<bool> starts_;        // By offset: whether a DIE starts there
  std::vector<uint64_t> siblings_;  // By depth: where the last DIE said that the next one is
  std::vector<uint64_t> targets_;
  std::vector<std::pair<uint64_t, uint64_t>> leads_;  // In the order of the file
};

}  // namespace

Result<DwarfScan> scan(const Image& file, const Layout& layout, const Progress& progress) {
  return Scanner(file, layout).run(progress);
}

}  // namespace symres::dwarf
