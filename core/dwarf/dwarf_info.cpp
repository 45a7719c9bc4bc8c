#include "core/dwarf/dwarf_info.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugArangeSet.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include <set>

#include "core/dwarf/unit_reader.hpp"

namespace symres::dwarf {
namespace {

class DwarfInfo final : public DebugInfo {
 public:
  explicit DwarfInfo(Inputs inputs)
      : inputs_(std::move(inputs)),
        placement_{inputs_.layout, inputs_.base, inputs_.file->architecture().machine == Machine::arm},
        file_(*inputs_.file, inputs_.warn) {
    if (inputs_.alternate != nullptr) alternate_.emplace(*inputs_.alternate, inputs_.warn);
  }

  [[nodiscard]] Source source() const override { return Source::dwarf; }

 private:
  struct SplitFile {
    std::shared_ptr<const Image> image;
    std::unique_ptr<DwarfFile> dwarf;
  };

  UnitRanges read_unit_ranges() override {
    return contained([&] { return find_unit_ranges(); });
  }

  UnitContents read_unit(UnitId id) override {
    return contained([&] { return parse_unit(id); });
  }

  // Checks cannot foresee all damage that crashes LLVM. After a crash its state is unknown, so the
  // rest of this DWARF is left unread and the symbol tables take over.
  template <typename Read>
  std::invoke_result_t<Read> contained(Read read) {
    std::invoke_result_t<Read> result;
    if (crashed_) return result;
    llvm::CrashRecoveryContext::Enable();
    crashed_ = !llvm::CrashRecoveryContext().RunSafely([&] { result = read(); });
    if (crashed_) inputs_.warn("its DWARF is too damaged to read, so lines and inlined calls are missing");
    return result;
  }

  UnitRanges find_unit_ranges() {
    UnitRanges ranges;
    const std::set<UnitId> indexed = read_address_index(ranges);
    // Clang writes no index, and a linker only joins those that it is given.
    for (const auto& unit : file_.context().compile_units()) {
      if (indexed.contains(unit->getOffset()) || !file_.is_readable(*unit, false)) continue;
      for (const OffsetRange range : code_ranges(unit->getUnitDIE(), placement_, file_)) {
        ranges.push_back({range, unit->getOffset()});
      }
    }
    return ranges;
  }

  std::set<UnitId> read_address_index(UnitRanges& ranges) {
    std::set<UnitId> indexed;
    const Architecture& architecture = inputs_.file->architecture();
    const llvm::DWARFDataExtractor data(inputs_.file->section(".debug_aranges").text(),
                                        architecture.little_endian,
                                        static_cast<uint8_t>(architecture.address_size));
    llvm::DWARFDebugArangeSet set;
    for (uint64_t position = 0; data.isValidOffset(position);) {
      // Entries for discarded code look like early terminators, which LLVM warns of.
      if (llvm::Error error = set.extract(data, &position, llvm::consumeError)) {
        llvm::consumeError(std::move(error));  // The units say the same, only more slowly.
        break;
      }
      indexed.insert(set.getCompileUnitDIEOffset());
      for (const auto& entry : set.descriptors()) {
        if (const auto range = placement_.code_range(entry.Address, entry.getEndAddress())) {
          ranges.push_back({*range, set.getCompileUnitDIEOffset()});
        }
      }
    }
    return indexed;
  }

  UnitContents parse_unit(UnitId id) {
    llvm::DWARFUnit* unit = file_.context().getCompileUnitForOffset(id);
    if (unit == nullptr) inputs_.warn(fmt::format("its DWARF is damaged: there is no unit at {:#x}", id));
    if (unit == nullptr || !file_.is_readable(*unit, true)) return {};
    UnitReader reader(file_, alternate_ ? &*alternate_ : nullptr, placement_);
    reader.read_lines(*unit);
    llvm::DWARFUnit* split = unit->getDWOId() ? split_unit_of(*unit) : nullptr;
    reader.read_scopes(split != nullptr ? *split : *unit);
    return reader.take();
  }

  // With -gsplit-dwarf the image keeps lines and addresses, and the functions are in a .dwo or .dwp.
  llvm::DWARFUnit* split_unit_of(llvm::DWARFUnit& skeleton) {
    namespace dw = llvm::dwarf;
    const llvm::DWARFDie root = skeleton.getUnitDIE();
    const std::string name = dw::toString(root.find({dw::DW_AT_dwo_name, dw::DW_AT_GNU_dwo_name}), "");
    const std::string folder = is_absolute(name) ? "" : dw::toString(root.find(dw::DW_AT_comp_dir), "");
    const uint64_t id = skeleton.getDWOId().value_or(0);
    llvm::DWARFUnit* unit = nullptr;
    inputs_.find_split_file(join_path(folder, name), [&](const std::shared_ptr<const Image>& image) {
      SplitFile& split = split_files_[image.get()];
      if (!split.image) split = {image, std::make_unique<DwarfFile>(*image, inputs_.warn)};
      unit = split.dwarf->split_unit(id);
      return unit != nullptr;
    });
    if (unit == nullptr) return nullptr;

    const llvm::DWARFObject& sections = file_.context().getDWARFObj();
    unit->setSkeletonUnit(&skeleton);
    unit->setAddrOffsetSection(&sections.getAddrSection(), skeleton.getAddrOffsetSectionBase().value_or(0));
    if (skeleton.getVersion() < 5) {
      unit->setRangesSection(&sections.getRangesSection(), root.getRangesBaseAttribute().value_or(0));
    }
    return unit;
  }

  Inputs inputs_;
  Placement placement_;
  DwarfFile file_;
  std::optional<DwarfFile> alternate_;
  std::map<const Image*, SplitFile> split_files_;
  bool crashed_ = false;
};

}  // namespace

bool has_debug_info(const Image& image) { return image.has_section(".debug_info"); }

std::unique_ptr<DebugInfo> open_debug_info(Inputs inputs) {
  return std::make_unique<DwarfInfo>(std::move(inputs));
}

}  // namespace symres::dwarf
