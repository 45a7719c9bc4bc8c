#include "core/pe/imports.hpp"

#include <llvm/Object/COFF.h>

#include <map>

#include "core/pe/thunks.hpp"

namespace symres::pe {
namespace {

// This limit is far above any real program. Without it, descriptors that all point at one long table would
// take quadratic time.
constexpr size_t kMaxImports = size_t{1} << 20;

class ImportReader {
 public:
  ImportReader(const PeImage& image, StringPool& strings) : image_(image), strings_(strings) {}

  std::map<ModuleOffset, Import> read() {
    using Normal = llvm::object::coff_import_directory_table_entry;
    const Bytes normal = table(llvm::COFF::IMPORT_TABLE);
    for (uint64_t at = 0; const auto entry = normal.record<Normal>(at); at += sizeof(Normal)) {
      if (entry->NameRVA == 0 || entry->ImportAddressTableRVA == 0) break;
      // Without a look-up table, the slots hold the names until the loader fills them.
      const uint32_t names =
          entry->ImportLookupTableRVA != 0 ? entry->ImportLookupTableRVA : entry->ImportAddressTableRVA;
      read_library({entry->NameRVA}, {names}, {entry->ImportAddressTableRVA}, false);
    }
    using Delayed = llvm::object::delay_import_directory_table_entry;
    const Bytes delayed = table(llvm::COFF::DELAY_IMPORT_DESCRIPTOR);
    for (uint64_t at = 0; const auto entry = delayed.record<Delayed>(at); at += sizeof(Delayed)) {
      if (entry->Name == 0) break;
      read_library({entry->Name}, {entry->DelayImportNameTable}, {entry->DelayImportAddressTable}, true);
    }
    return std::move(imports_);
  }

 private:
  [[nodiscard]] Bytes table(size_t index) const {
    const Directory directory = image_.headers().directories[index];
    return directory.present() ? image_.bytes_at(directory.start) : Bytes();
  }

  void read_library(ModuleOffset library, ModuleOffset names, ModuleOffset slots, bool delayed) {
    const unsigned width = image_.architecture().address_size;
    const Bytes entries = image_.bytes_at(names);
    for (uint64_t at = 0; entries.integer(at, width) != 0 && ++seen_ <= kMaxImports; at += width) {
      const uint64_t entry = entries.integer(at, width);
      const bool by_ordinal = (entry >> (8 * width - 1)) != 0;
      constexpr uint64_t kHintSize = 2;
      const std::string_view name =
          by_ordinal
              ? strings_.keep(fmt::format("{}#{}", image_.bytes_at(library).c_string(0), entry & 0xffff))
              : image_.bytes_at({entry}).c_string(kHintSize);
      if (!name.empty()) imports_[slots + at] = {name, image_.bytes_at(library).c_string(0), delayed};
    }
  }

  const PeImage& image_;
  StringPool& strings_;
  std::map<ModuleOffset, Import> imports_;
  size_t seen_ = 0;
};

}  // namespace

std::map<ModuleOffset, Import> read_imports(const PeImage& image, StringPool& strings) {
  return ImportReader(image, strings).read();
}

void claim_imports(const PeImage& image, SymbolClaims& claims) {
  const std::map<ModuleOffset, Import> imports = read_imports(image, claims.strings);
  if (imports.empty()) return;
  const auto claim_thunk = [&](const Thunk& thunk) {
    claims.symbols.push_back({.name = {imports.at(thunk.slot).name, image.export_decoration(), "@import"},
                              .start = thunk.range.begin,
                              .size = thunk.range.size(),
                              .extent = Extent::sized,
                              .kind = SymbolKind::stub,
                              .binding = Binding::local,
                              .source = Source::stub,
                              .thumb = image.architecture().machine == Machine::arm});
  };
  for (const Thunk& thunk :
       find_jump_thunks(image, [&](ModuleOffset slot) { return imports.contains(slot); }, claims.window)) {
    claim_thunk(thunk);
  }
  for (const auto& [slot, import] : imports) {
    if (claims.wants(slot, image.architecture().address_size))
      claims.symbols.push_back({.name = {claims.strings.keep(fmt::format("__imp_{}", import.name))},
                                .start = slot,
                                .size = image.architecture().address_size,
                                .extent = Extent::sized,
                                .kind = SymbolKind::data,
                                .binding = Binding::local,
                                .source = Source::stub});
    if (!import.delayed) continue;
    if (const auto loader = find_delay_load_thunk(image, slot)) claim_thunk(*loader);
  }
}

}  // namespace symres::pe
