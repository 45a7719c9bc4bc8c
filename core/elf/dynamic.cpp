#include "core/elf/dynamic.hpp"

#include <llvm/BinaryFormat/ELF.h>

namespace symres::elf {
namespace {

namespace abi = llvm::ELF;

class DynamicSegment {
 public:
  explicit DynamicSegment(const ElfImage& image) : image_(image) {
    const auto segment = std::ranges::find(image.headers().segments, abi::PT_DYNAMIC, &Segment::type);
    if (segment == image.headers().segments.end()) return;
    const unsigned word = image.architecture().address_size;
    const Bytes entries = image.file().slice(segment->file_offset.value, segment->file_size);
    for (uint64_t at = 0; image.integer(entries, at, word) != abi::DT_NULL; at += uint64_t{2} * word) {
      values_.emplace(image.integer(entries, at, word), image.integer(entries, at + word, word));
    }
  }

  [[nodiscard]] uint64_t value(uint64_t tag) const { return values_.contains(tag) ? values_.at(tag) : 0; }

  [[nodiscard]] Bytes table(uint64_t tag) const {
    return value(tag) == 0 ? Bytes() : image_.bytes_at(image_.target_of(value(tag)));
  }

  // Counts the dynamic symbols from the hash tables, since nothing else records their number.
  [[nodiscard]] uint64_t symbol_count() const {
    const Bytes gnu = table(abi::DT_GNU_HASH);
    if (gnu.empty()) return image_.integer(table(abi::DT_HASH), 4, 4);
    const uint64_t first_hashed = image_.integer(gnu, 4, 4);
    const uint64_t filter_size = image_.integer(gnu, 8, 4) * image_.architecture().address_size;
    const Bytes buckets = gnu.slice(16 + filter_size, image_.integer(gnu, 0, 4) * 4);
    const Bytes chains = gnu.slice(16 + filter_size + buckets.size());
    uint64_t last = 0;
    for (uint64_t at = 0; at < buckets.size(); at += 4) last = std::max(last, image_.integer(buckets, at, 4));
    if (last < first_hashed) return first_hashed;
    const auto ends_chain = [&](uint64_t at) {
      return !chains.holds(at, 4) || image_.integer(chains, at, 4) % 2 != 0;
    };
    while (!ends_chain((last - first_hashed) * 4)) ++last;
    return last + 1;
  }

 private:
  const ElfImage& image_;
  std::map<uint64_t, uint64_t> values_;
};

void read_version_names(const ElfImage& image, Bytes definitions, DynamicTables& tables) {
  // These constants are the offsets of a version definition's flags, its index, and the distances to its name
  // and to the next.
  constexpr uint64_t kFlags = 2;
  constexpr uint64_t kIndex = 4;
  constexpr uint64_t kToName = 12;
  constexpr uint64_t kToNext = 16;
  while (definitions.holds(kToNext, 4)) {
    const auto field = [&](uint64_t offset, unsigned width) {
      return image.integer(definitions, offset, width);
    };
    if ((field(kFlags, 2) & abi::VER_FLG_BASE) == 0) {
      tables.version_names[static_cast<uint16_t>(field(kIndex, 2))] =
          tables.strings.c_string(field(field(kToName, 4), 4));
    }
    if (field(kToNext, 4) == 0) break;
    definitions = definitions.slice(field(kToNext, 4));
  }
}

void add_relocations(const ElfImage& image, Bytes table, bool with_addends, DynamicTables& tables) {
  for (const RelocationRecord& record : read_relocations(image.architecture(), table, with_addends)) {
    tables.relocations.push_back(record);
  }
}

void read_through_sections(const ElfImage& image, DynamicTables& tables) {
  const std::vector<Section>& sections = image.headers().sections;
  if (const Section* symbols = image.section_of_type(abi::SHT_DYNSYM)) {
    tables.symbols = read_symbols(image.architecture(), symbols->contents);
    if (symbols->link < sections.size()) tables.strings = sections[symbols->link].contents;
  }
  if (const Section* indexes = image.section_of_type(abi::SHT_GNU_versym))
    tables.version_indexes = indexes->contents;
  if (const Section* names = image.section_of_type(abi::SHT_GNU_verdef))
    read_version_names(image, names->contents, tables);
  for (const Section& section : sections) {
    const bool relocates = section.type == abi::SHT_REL || section.type == abi::SHT_RELA;
    if (!relocates || (section.flags & abi::SHF_ALLOC) == 0) continue;
    add_relocations(image, section.contents, section.type == abi::SHT_RELA, tables);
  }
}

void read_through_segment(const ElfImage& image, const DynamicSegment& dynamic, DynamicTables& tables) {
  add_relocations(image, dynamic.table(abi::DT_JMPREL).slice(0, dynamic.value(abi::DT_PLTRELSZ)),
                  dynamic.value(abi::DT_PLTREL) == abi::DT_RELA, tables);
  uint64_t count = dynamic.symbol_count();
  // A program that exports nothing has an empty hash table, which hides its imports too.
  for (const RelocationRecord& record : tables.relocations)
    count = std::max(count, uint64_t{record.symbol} + 1);
  const uint64_t record_size =
      image.architecture().address_size == 8 ? sizeof(abi::Elf64_Sym) : sizeof(abi::Elf32_Sym);
  tables.symbols =
      read_symbols(image.architecture(), dynamic.table(abi::DT_SYMTAB).slice(0, count * record_size));
  tables.strings = dynamic.table(abi::DT_STRTAB).slice(0, dynamic.value(abi::DT_STRSZ));
  tables.version_indexes = dynamic.table(abi::DT_VERSYM);
  read_version_names(image, dynamic.table(abi::DT_VERDEF), tables);
}

}  // namespace

DynamicTables read_dynamic_tables(const ElfImage& image) {
  DynamicTables tables;
  const DynamicSegment dynamic(image);
  if (dynamic.value(abi::DT_PLTGOT) != 0) tables.plt_got = image.target_of(dynamic.value(abi::DT_PLTGOT));
  if (image.headers().sections.empty()) {
    read_through_segment(image, dynamic, tables);
  } else {
    read_through_sections(image, tables);
  }
  return tables;
}

}  // namespace symres::elf
