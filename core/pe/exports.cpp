#include "core/pe/exports.hpp"

#include <llvm/Object/COFF.h>

namespace symres::pe {
namespace {

struct Export {
  std::string_view name;  // Empty if exported by ordinal only
  uint64_t ordinal = 0;
  ModuleOffset target;
  bool forwarded = false;
};

std::vector<Export> read_exports(const PeImage& image, const SymbolClaims& wanted = {}) {
  const Directory directory = image.headers().directories[llvm::COFF::EXPORT_TABLE];
  const auto table = image.bytes_at(directory.start).record<llvm::object::export_directory_table_entry>(0);
  if (!directory.present() || !table) return {};
  const auto array = [&](uint32_t start, uint64_t count, uint64_t width) {
    return image.bytes_at({start}).slice(0, count * width);
  };
  const Bytes targets = array(table->ExportAddressTableRVA, table->AddressTableEntries, 4);
  const Bytes names = array(table->NamePointerRVA, table->NumberOfNamePointers, 4);
  const Bytes indexes = array(table->OrdinalTableRVA, table->NumberOfNamePointers, 2);

  std::vector<Export> exports;
  const auto add = [&](uint64_t index, std::string_view name) {
    const ModuleOffset target{targets.u32(index * 4)};
    if (target.value == 0 || !wanted.wants(target)) return;  // A hole between ordinals
    const bool forwarded = OffsetRange::of_size(directory.start, directory.size).contains(target);
    exports.push_back({name, table->OrdinalBase + index, target, forwarded});
  };
  std::vector<bool> named(targets.size() / 4);
  for (uint64_t i = 0; i < std::min(names.size() / 4, indexes.size() / 2); ++i) {
    const uint16_t index = indexes.u16(i * 2);
    if (!wanted.wants({targets.u32(uint64_t{index} * 4)})) continue;
    const std::string_view name = image.bytes_at({names.u32(i * 4)}).c_string(0);
    if (index >= named.size() || name.empty()) continue;
    named[index] = true;
    add(index, name);
  }
  for (uint64_t index = 0; index < named.size(); ++index) {
    if (!named[index]) add(index, {});
  }
  return exports;
}

std::string name_or_ordinal(const Export& entry) {
  return entry.name.empty() ? fmt::format("#{}", entry.ordinal) : std::string(entry.name);
}

}  // namespace

void claim_exports(const PeImage& image, SymbolClaims& claims) {
  const bool arm = image.architecture().machine == Machine::arm;
  for (const Export& entry : read_exports(image, claims)) {
    if (entry.forwarded) continue;
    const bool code = image.layout().is_code(entry.target);
    const bool thumb = arm && code && entry.target.value % 2 != 0;
    const std::string_view name =
        entry.name.empty() ? claims.strings.keep(name_or_ordinal(entry)) : entry.name;
    claims.symbols.push_back({.name = {name, image.export_decoration()},
                              .start = thumb ? entry.target - 1 : entry.target,
                              .extent = Extent::unknown,
                              .kind = code ? SymbolKind::function : SymbolKind::data,
                              .source = Source::export_table,
                              .thumb = thumb,
                              .ordinal = entry.name.empty()});
  }
}

std::vector<Forwarder> read_forwarders(const PeImage& image) {
  std::vector<Forwarder> forwarders;
  for (const Export& entry : read_exports(image)) {
    if (!entry.forwarded) continue;
    forwarders.push_back({name_or_ordinal(entry), std::string(image.bytes_at(entry.target).c_string(0))});
  }
  return forwarders;
}

std::optional<ModuleOffset> find_export(const Image& image, std::string_view name) {
  const auto* pe = dynamic_cast<const PeImage*>(&image);
  for (const Export& entry : pe == nullptr ? std::vector<Export>() : read_exports(*pe)) {
    if (entry.name == name && !entry.forwarded) return entry.target;
  }
  return std::nullopt;
}

}  // namespace symres::pe
