#include "core/dwarf/dwarf_info.hpp"

#include <atomic>
#include <set>

#include "core/base/parallel.hpp"
#include "core/dwarf/line_table.hpp"
#include "core/dwarf/scopes.hpp"

namespace symres::dwarf {
namespace {

class DwarfInfo final : public DebugInfo {
 public:
  explicit DwarfInfo(Inputs inputs)
      : inputs_(std::move(inputs)),
        placement_{inputs_.layout, inputs_.base, inputs_.file->architecture().machine == Machine::arm} {}

  [[nodiscard]] Source source() const override { return Source::dwarf; }

  UnitRanges read_unit_ranges() override {
    UnitRanges ranges;
    const std::set<UnitId> indexed = read_address_index(ranges);
    // Reads the ranges of the units that .debug_aranges leaves out. Clang writes no such index, and a linker
    // only joins those that it is given.
    report(file().for_each_unit([&](const UnitHeader& header) {
      if (header.is_type_unit || indexed.contains(header.offset)) return;
      report(Unit::read(file().sections(), header.offset, Unit::Reach::root)
                 .and_then([&](const Unit& unit) { return placement_.code_of(unit, unit.root()); })
                 .map([&](const std::vector<OffsetRange>& code) {
                   for (const OffsetRange range : code) ranges.push_back({range, header.offset});
                 }));
    }));
    return ranges;
  }

  UnitContents read_unit(UnitId id) override {
    UnitContents contents;
    report(Unit::read(file().sections(), id, Unit::Reach::all_dies).map([&](const Unit& unit) {
      report(read_lines(unit, placement_, contents));
      const std::optional<Unit> split = unit.header().split_id ? split_unit_of(unit) : std::nullopt;
      report(read_scopes(split ? *split : unit, file(), alternate_ ? &*alternate_ : nullptr, placement_,
                         contents));
    }));
    return contents;
  }

 private:
  // Opens the DWARF on first use, so that compressed sections are not expanded when a saved index answers.
  DwarfFile& file() {
    std::call_once(opened_, [&] {
      const auto lock = lock_shared_state();
      file_.emplace(*inputs_.file, inputs_.alternate);
      if (inputs_.alternate != nullptr) alternate_.emplace(*inputs_.alternate, nullptr);
    });
    return *file_;
  }

  // Warns of the first fault only, since those after it mostly follow from it.
  void report(const Result<void>& outcome) {
    if (outcome || warned_.exchange(true)) return;
    inputs_.warn("its DWARF is damaged, so names and lines may be missing: " + outcome.error().message);
  }

  // Reads .debug_aranges and returns the units that it covers. Damage ends the reading quietly, since the
  // units give the same ranges, only more slowly.
  std::set<UnitId> read_address_index(UnitRanges& ranges) {
    std::set<UnitId> indexed;
    const Sections& sections = file().sections();
    const auto lock = lock_shared_state();
    const Bytes index = inputs_.file->section(".debug_aranges");
    for (uint64_t start = 0; start < index.size();) {
      Cursor set = sections.at(index, start);
      const unsigned offset_size = set.enter_table();
      const uint64_t version = set.integer(2);
      const UnitId unit = set.integer(offset_size);
      const unsigned width = set.u8();
      if (version != 2 || (width != 4 && width != 8) || set.u8() != 0 || unit >= sections.info.size()) break;
      set.skip(align_up(set.position() - start, 2 * width) - (set.position() - start));
      if (set.has_failed() || set.remaining() % (2 * width) != 0) break;
      indexed.insert(unit);
      // Entries for discarded code look like the terminator, so only the set's size ends it.
      while (!set.at_end()) {
        const LinkAddress low{set.integer(width)};
        if (const auto range = placement_.code_range({low, low + set.integer(width)}))
          ranges.push_back({*range, unit});
      }
      start = set.position();
    }
    return indexed;
  }

  // Finds the split unit of a skeleton. With -gsplit-dwarf the image keeps lines and addresses, and the
  // functions are in a .dwo or .dwp.
  [[nodiscard]] std::optional<Unit> split_unit_of(const Unit& skeleton) const {
    const auto text = [&](dw::Attribute name) {
      return skeleton.string_of(skeleton.find(skeleton.root(), name));
    };
    const std::string_view name =
        text(dw::DW_AT_dwo_name).value_or(text(dw::DW_AT_GNU_dwo_name).value_or(""));
    const std::string_view folder = is_absolute(name) ? "" : text(dw::DW_AT_comp_dir).value_or("");
    std::optional<Unit> unit;
    const auto lock = lock_shared_state();
    inputs_.find_split_file(join_path(folder, name), [&](const Image& image) {
      unit = find_split_unit(image, skeleton);
      return unit.has_value();
    });
    return unit;
  }

  Inputs inputs_;
  Placement placement_;
  std::once_flag opened_;
  std::optional<DwarfFile> file_;
  std::optional<DwarfFile> alternate_;
  std::atomic<bool> warned_ = false;
};

}  // namespace

bool has_debug_info(const Image& image) { return image.has_section(".debug_info"); }

std::unique_ptr<DebugInfo> open_debug_info(Inputs inputs) {
  return std::make_unique<DwarfInfo>(std::move(inputs));
}

}  // namespace symres::dwarf
