#include "core/pdb/pdb_image.hpp"

#include "core/cpu/cpu.hpp"
#include "core/pdb/declarations.hpp"
#include "core/pdb/frame_data.hpp"
#include "core/pdb/frame_sizes.hpp"
#include "core/pdb/global_symbols.hpp"
#include "core/pdb/module_reader.hpp"
#include "core/pdb/records.hpp"

namespace symres::pdb {
namespace {

class PdbInfo final : public DebugInfo {
 public:
  PdbInfo(std::shared_ptr<const PdbFile> pdb, const Layout& layout, Warn warn)
      : pdb_(std::move(pdb)), layout_(layout), warn_(std::move(warn)), addresses_(*pdb_, layout) {
    if (pdb_->is_fastlink)
      warn_(
          "it was linked with /DEBUG:FASTLINK, which leaves types and variables in the object files; link "
          "with /DEBUG:FULL, or convert it with mspdbcmf.exe");
  }

  [[nodiscard]] Source source() const override { return Source::pdb; }
  void claim_symbols(SymbolClaims& claims) override { globals().claim_code(claims); }
  void claim_variables(SymbolClaims& claims) override { globals().claim_variables(types(), claims); }
  std::vector<FrameData> frame_data() override { return read_frame_data(*pdb_, addresses_, names()); }
  RangeMap<UnitId> read_rule_groups() override {
    return pdb_->machine == Machine::x86_64 ? read_unit_map() : RangeMap<UnitId>();
  }
  std::vector<PostfixRules> read_rules(UnitId module) override {
    return rules_from_frame_sizes(read_symbol_records(*pdb_, pdb_->modules[module]).bytes(), addresses_);
  }
  std::unique_ptr<Declarations> open_declarations(const Image& image) override {
    return cpu_of(image) != nullptr ? pdb::open_declarations(context(), image) : nullptr;
  }

 private:
  PdbContext context() {
    const Bytes strings = names();
    return {*pdb_, strings, addresses_, layout_, types(), *imported_ids_, warn_};
  }

  [[nodiscard]] GlobalSymbols globals() const { return {*pdb_, addresses_, layout_, warn_}; }

  UnitRanges read_unit_ranges() override {
    UnitRanges ranges;
    pdb_->for_each_contribution([&](const Contribution& contribution) {
      if (contribution.module >= pdb_->modules.size()) return;
      for (const OffsetRange range : addresses_.ranges_of(contribution.start, contribution.size)) {
        if (layout_.is_code(range.begin)) ranges.push_back({range, contribution.module});
      }
    });
    if (pdb_->contributions.size() > 4) return ranges;
    // Nothing says which module holds what, so each is asked.
    for (UnitId module = 0; module < pdb_->modules.size(); ++module) {
      for (const auto& scope : read_unit(module).scope_ranges) ranges.push_back({scope.range, module});
    }
    return ranges;
  }

  UnitContents read_unit(UnitId module) override { return read_module(context(), pdb_->modules[module]); }
  [[nodiscard]] bool reads_parts() const override { return true; }
  UnitContents read_part_of_unit(UnitId module, std::span<const ModuleOffset> offsets) override {
    return read_module(context(), pdb_->modules[module], nullptr, offsets);
  }

  Bytes names() {
    constexpr uint64_t kStringTableHeaderSize = 12;
    std::call_once(names_read_, [&] {
      names_ = pdb_->container.read(pdb_->names, kStringTableHeaderSize);
      imported_ids_.emplace(*pdb_, names_.bytes());
    });
    return names_.bytes();
  }

  Types& types() {
    std::call_once(types_opened_, [&] { types_.emplace(pdb_->container); });
    return *types_;
  }

  std::shared_ptr<const PdbFile> pdb_;
  const Layout& layout_;
  Warn warn_;
  AddressMap addresses_;
  std::once_flag types_opened_;
  std::optional<Types> types_;
  std::once_flag names_read_;
  Blob names_;
  std::optional<CrossModuleIds> imported_ids_;
};

}  // namespace

bool PdbImage::has_magic(Bytes file) { return pdb::has_magic(file); }

Result<std::unique_ptr<Image>> PdbImage::from_file(const Blob& file) {
  auto pdb = read_pdb_file(file);
  if (!pdb) return failure_of(pdb);
  return std::make_unique<PdbImage>(file, std::make_shared<const PdbFile>(std::move(*pdb)));
}

PdbImage::PdbImage(Blob blob, std::shared_ptr<const PdbFile> pdb)
    : DebugOnlyImage(Format::pe, std::move(blob)), pdb_(std::move(pdb)) {
  const bool narrow = pdb_->machine == Machine::x86 || pdb_->machine == Machine::arm;
  architecture_ = {.machine = pdb_->machine, .address_size = narrow ? 4U : 8U};
  identity_ = pdb_->identity;
  layout_.segments = layout_.sections = pdb_->read_sections(llvm::pdb::DbgHeaderType::SectionHdr);
  for (const Region& section : layout_.sections) {
    layout_.size = std::max(layout_.size, align_up(section.range.end.value, kPageSize));
  }
}

std::unique_ptr<DebugInfo> PdbImage::open_debug_info(const Layout& layout, Warn warn) const {
  return std::make_unique<PdbInfo>(pdb_, layout, std::move(warn));
}

// The linker's own module comes last, and has a block of keys and values about the link.
std::string PdbImage::original_path() const {
  constexpr uint64_t kMostRead = 0x10000;
  std::string path;
  if (pdb_->modules.empty()) return path;
  const ModuleStream& linker = pdb_->modules.back();
  const Blob symbols =
      pdb_->container.read(linker.stream, 4, std::min<uint64_t>(linker.symbols_size, kMostRead));
  for_each_record(symbols.bytes(), [&](const Record& record) {
    const std::vector<std::string_view> words = split(record.body.slice(1).text(), {"\0", 1});
    for (size_t i = 0; record.kind == llvm::codeview::S_ENVBLOCK && i + 1 < words.size(); ++i) {
      if (words[i] == "pdb" && words.front() == "cwd" && std::ranges::count(words, "src") == 0)
        path = words[i + 1];
    }
  });
  return path;
}

}  // namespace symres::pdb
