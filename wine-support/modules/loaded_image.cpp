#include "wine-support/modules/loaded_image.hpp"

#include "core/pe/headers.hpp"
#include "wine-support/install/installation.hpp"

namespace symres::wine {
namespace {

class MemoryComparison {
 public:
  MemoryComparison(const Image& image, Process& process, RuntimeAddress base)
      : image_(image),
        process_(process),
        base_(base),
        slide_(static_cast<uint32_t>(base.value - image.layout().base.address.value)) {}

  // Whether a table differs between the file and memory. It suits only tables that nothing relocates or
  // patches.
  [[nodiscard]] bool table_differs(pe::Directory table) const {
    const Bytes own = table.present() ? image_.bytes_at(table.start).slice(0, table.size) : Bytes();
    return !own.text().starts_with(process_.read(base_ + table.start.value, own.size()));
  }

  // Hooks redirect exports to other modules. In its own DLLs, Wine also redirects them within the module.
  [[nodiscard]] bool exports_differ(pe::Directory exports) const {
    constexpr uint32_t kHeaderSize = 40;
    if (!exports.present()) return false;
    const Bytes header = image_.bytes_at(exports.start);
    const ModuleOffset addresses{header.u32(28)};
    const Bytes own =
        image_.bytes_at(addresses).slice(0, is_builtin(image_.file()) ? 0 : uint64_t{header.u32(20)} * 4);
    const std::string loaded = process_.read(base_ + addresses.value, own.size());
    for (uint64_t at = 0; at + 4 <= loaded.size(); at += 4) {
      const ModuleOffset target{Bytes(loaded).u32(at)};
      if (target.value != own.u32(at) && image_.layout().is_code(target)) return true;
    }
    return table_differs({exports.start, kHeaderSize});
  }

  [[nodiscard]] bool code_differs(const Region& section) const {
    constexpr uint64_t kStep = uint64_t{1} << 20;
    const Bytes code = image_.contents_of(section);
    for (uint64_t at = 0; at < code.size(); at += kStep) {
      const Bytes own = code.slice(at, kStep);
      const std::string loaded = process_.read(base_ + section.range.begin.value + at, own.size());
      if (!own.text().starts_with(loaded) && has_moved_code(own, Bytes(loaded))) return true;
    }
    return false;
  }

 private:
  // Whether the loaded code has moved. Breakpoints and hooks change a few bytes in a row, while a move
  // changes most of them.
  [[nodiscard]] bool has_moved_code(Bytes own, Bytes loaded) const {
    constexpr uint64_t kWindow = 64;
    constexpr unsigned kMostPatched = 28;
    unsigned changed = 0;
    uint64_t window = 0;
    for (uint64_t at = 0; at < loaded.size(); ++at) {
      if (std::exchange(window, at / kWindow) != at / kWindow) changed = 0;
      if (own.u8(at) != loaded.u8(at) && !is_relocated(own, loaded, at) && ++changed > kMostPatched)
        return true;
    }
    return false;
  }

  [[nodiscard]] bool is_relocated(Bytes own, Bytes loaded, uint64_t at) const {
    for (uint64_t start = at - std::min<uint64_t>(at, 3); start <= at && slide_ != 0; ++start) {
      if (loaded.u32(start) - own.u32(start) == slide_) return true;
    }
    return false;
  }

  const Image& image_;
  Process& process_;
  RuntimeAddress base_;
  uint32_t slide_;
};

}  // namespace

bool differs_from_memory(const Image& image, Process& process, RuntimeAddress base) {
  constexpr size_t kExports = 0;
  constexpr size_t kExceptions = 3;
  constexpr size_t kDebug = 6;
  constexpr uint64_t kDebugEntrySize = 28;
  const auto headers = pe::read_headers(image.file());
  if (!headers) return false;
  std::vector<pe::Directory> tables = {headers->directories[kExceptions], headers->directories[kDebug]};
  const Bytes entries = image.bytes_at(tables.back().start).slice(0, tables.back().size);
  for (uint64_t at = 0; at + kDebugEntrySize <= entries.size(); at += kDebugEntrySize)
    tables.push_back({{entries.u32(at + 20)}, entries.u32(at + 16)});
  const MemoryComparison comparison(image, process, base);
  return comparison.exports_differ(headers->directories[kExports]) ||
         std::ranges::any_of(tables, [&](pe::Directory table) { return comparison.table_differs(table); }) ||
         std::ranges::any_of(image.layout().sections, [&](const Region& section) {
           return section.executable && comparison.code_differs(section);
         });
}

}  // namespace symres::wine
