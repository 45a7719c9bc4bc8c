#include "core/dwarf/dwarf_file.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>

namespace symres::dwarf {
namespace {

using llvm::DWARFSection;
using llvm::StringRef;

// Hands out only the sections that symbolizing needs, so that no other is ever decompressed.
class ImageSections final : public llvm::DWARFObject {
 public:
  explicit ImageSections(const Image& image) : image_(image) {}

  StringRef getFileName() const override { return ""; }
  bool isLittleEndian() const override { return image_.architecture().little_endian; }
  uint8_t getAddressSize() const override { return static_cast<uint8_t>(image_.architecture().address_size); }
  std::optional<llvm::RelocAddrEntry> find(const DWARFSection& /*section*/,
                                           uint64_t /*position*/) const override {
    return std::nullopt;
  }

  void forEachInfoSections(llvm::function_ref<void(const DWARFSection&)> visit) const override {
    visit(named(".debug_info"));
  }
  StringRef getAbbrevSection() const override { return named(".debug_abbrev").Data; }
  const DWARFSection& getLineSection() const override { return named(".debug_line"); }
  StringRef getLineStrSection() const override { return named(".debug_line_str").Data; }
  StringRef getStrSection() const override { return named(".debug_str").Data; }
  const DWARFSection& getStrOffsetsSection() const override { return named(".debug_str_offsets"); }
  const DWARFSection& getRangesSection() const override { return named(".debug_ranges"); }
  const DWARFSection& getRnglistsSection() const override { return named(".debug_rnglists"); }
  const DWARFSection& getAddrSection() const override { return named(".debug_addr"); }

  void forEachInfoDWOSections(llvm::function_ref<void(const DWARFSection&)> visit) const override {
    // With type units a .dwo has several sections of this name.
    if (split_units_.empty()) {
      for (const Bytes contents : image_.sections_named(".debug_info.dwo")) {
        split_units_.emplace_back().Data = contents.text();
      }
    }
    for (const DWARFSection& section : split_units_) visit(section);
  }
  StringRef getAbbrevDWOSection() const override { return named(".debug_abbrev.dwo").Data; }
  StringRef getStrDWOSection() const override { return named(".debug_str.dwo").Data; }
  const DWARFSection& getStrOffsetsDWOSection() const override { return named(".debug_str_offsets.dwo"); }
  const DWARFSection& getRnglistsDWOSection() const override { return named(".debug_rnglists.dwo"); }
  StringRef getCUIndexSection() const override { return named(".debug_cu_index").Data; }
  StringRef getTUIndexSection() const override { return named(".debug_tu_index").Data; }

 private:
  const DWARFSection& named(std::string_view name) const {
    const auto [entry, added] = sections_.try_emplace(name);
    if (added) entry->second.Data = image_.section(name).text();
    return entry->second;
  }

  const Image& image_;
  mutable std::map<std::string_view, DWARFSection> sections_;
  mutable std::vector<DWARFSection> split_units_;
};

}  // namespace

DwarfFile::DwarfFile(const Image& image, Warn warn)
    : image_(image),
      warn_(std::move(warn)),
      context_(
          std::make_unique<ImageSections>(image), "", [this](llvm::Error error) { report(std::move(error)); },
          [this](llvm::Error error) { report(std::move(error)); }) {}

bool DwarfFile::is_readable(llvm::DWARFUnit& unit, bool all_entries) {
  if (llvm::Error error = unit.tryExtractDIEsIfNeeded(true)) {
    report(std::move(error));
    return false;
  }
  const llvm::DWARFDie root = unit.getUnitDIE();
  if (!root.isValid() || root.isNULL()) {
    report(llvm::createStringError(llvm::inconvertibleErrorCode(), "a unit has no readable first entry"));
    return false;
  }
  if (all_entries) report(unit.tryExtractDIEsIfNeeded(false));
  return true;
}

llvm::DWARFUnit* DwarfFile::split_unit(uint64_t id) {
  if (!context_.getCUIndex()) {
    for (const auto& unit : context_.dwo_compile_units()) {
      if (!is_readable(*unit, false)) return nullptr;
    }
  }
  llvm::DWARFUnit* unit = context_.getDWOCompileUnitForHash(id);
  return unit != nullptr && is_readable(*unit, true) ? unit : nullptr;
}

llvm::DWARFDie DwarfFile::entry_at(uint64_t offset) {
  llvm::DWARFUnit* unit = context_.getCompileUnitForOffset(offset);
  return unit != nullptr && is_readable(*unit, true) ? unit->getDIEForOffset(offset) : llvm::DWARFDie();
}

void DwarfFile::report(llvm::Error error) {
  if (!error) return;
  const std::string message = llvm::toString(std::move(error));
  if (std::exchange(warned_, true)) return;
  warn_(fmt::format("its DWARF is damaged, so names and lines may be missing: {}",
                    message.substr(0, message.find('\n'))));
}

}  // namespace symres::dwarf
