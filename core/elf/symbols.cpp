#include "core/elf/symbols.hpp"

#include <llvm/BinaryFormat/ELF.h>

namespace symres::elf {
namespace {

namespace abi = llvm::ELF;

struct StaticTable {
  std::vector<SymbolRecord> symbols;
  Bytes strings;
};

StaticTable read_static_table(const ElfImage& image) {
  const Section* table = image.section_of_type(abi::SHT_SYMTAB);
  if (table == nullptr || table->link >= image.headers().sections.size()) return {};
  return {read_symbols(image.architecture(), table->contents),
          image.headers().sections[table->link].contents};
}

// Returns whether a symbol is a mapping symbol. $a, $t, $d and $x say what the following bytes are, and may
// carry a suffix. mold types them as functions.
bool is_mapping_symbol(std::string_view name, const SymbolRecord& record) {
  const bool unsuffixed = name.size() == 2 || name.substr(std::min<size_t>(name.size(), 2)).starts_with('.');
  return name.size() >= 2 && name[0] == '$' && contains("atdx", name.substr(1, 1)) &&
         (unsuffixed || record.type == abi::STT_NOTYPE);
}

// Returns whether a name is one by which linker scripts mark where things begin and end. Its address belongs
// to something else.
bool is_edge_marker(std::string_view name) {
  constexpr std::array<std::string_view, 14> kMarkers = {"_end",          "end",
                                                         "_edata",        "edata",
                                                         "_etext",        "etext",
                                                         "__etext",       "__bss_start",
                                                         "__bss_start__", "__bss_end__",
                                                         "_bss_end__",    "__end__",
                                                         "__ehdr_start",  "__executable_start"};
  return std::ranges::find(kMarkers, name) != kMarkers.end() || name.starts_with("__start_") ||
         name.starts_with("__stop_");
}

Binding binding_from(uint8_t binding) {
  if (binding == abi::STB_LOCAL) return Binding::local;
  return binding == abi::STB_WEAK ? Binding::weak : Binding::global;
}

class SymbolConverter {
 public:
  SymbolConverter(const ElfImage& image, Extent unsized, SymbolClaims& claims)
      : image_(image),
        claims_(claims),
        unsized_(unsized),
        from_pe_(image.is_converted_pe()),
        descriptors_(image.architecture().machine == Machine::ppc64 ? image.layout().section_named(".opd")
                                                                    : nullptr) {}

  [[nodiscard]] bool is_wanted(const SymbolRecord& record) const {
    if (!claims_.window) return true;
    const auto start = start_of(record);
    return start && claims_.wants(*start, record.size);
  }

  // Adds a claim and returns it, or returns null unless the record names a function or an object.
  RawSymbol* add(const SymbolRecord& record, std::string_view name) {
    const auto start = start_of(record);
    if (!start || name.empty()) return nullptr;
    if (is_mapping_symbol(name, record)) {
      if (image_.architecture().machine == Machine::arm && name[1] != 'd') {
        claims_.instruction_sets.push_back({{align_down(start->value, 2)}, name[1] == 't'});
      }
      return nullptr;
    }
    const auto kind = kind_of(record, name, *start);
    if (!kind) return nullptr;

    const bool x86_pe = from_pe_ && image_.architecture().machine == Machine::x86;
    RawSymbol symbol{.name = {name, x86_pe ? Decoration::x86_symbol : Decoration::none},
                     .start = *start,
                     .size = record.size,
                     .extent = extent_of(record, *kind),
                     .kind = *kind,
                     .binding = binding_from(record.binding),
                     .typed = record.type != abi::STT_NOTYPE,
                     .resolver = record.type == abi::STT_GNU_IFUNC};
    if (symbol.typed && *kind == SymbolKind::function) interpret_function_value(symbol);
    return &claims_.symbols.emplace_back(symbol);
  }

 private:
  [[nodiscard]] std::optional<ModuleOffset> start_of(const SymbolRecord& record) const {
    const std::vector<Section>& sections = image_.headers().sections;
    if (record.section == abi::SHN_UNDEF) return std::nullopt;
    if (record.section >= abi::SHN_LORESERVE && record.section != abi::SHN_XINDEX) return std::nullopt;
    const Section* section = record.section < sections.size() ? &sections[record.section] : nullptr;
    if (section == nullptr) return image_.layout().offset_of(LinkAddress{record.value});
    const LinkAddress address =
        image_.headers().type == abi::ET_REL ? section->address + record.value : LinkAddress{record.value};
    // A symbol at the very end of its section does not name the next section's first byte.
    const bool inside = Range<LinkAddress>::of_size(section->address, section->size).contains(address);
    if (!inside || (section->flags & abi::SHF_ALLOC) == 0) return std::nullopt;
    return image_.layout().offset_of(address);
  }

  [[nodiscard]] std::optional<SymbolKind> kind_of(const SymbolRecord& record, std::string_view name,
                                                  ModuleOffset start) const {
    if (record.type == abi::STT_FUNC || record.type == abi::STT_GNU_IFUNC) return SymbolKind::function;
    if (record.type == abi::STT_OBJECT) return SymbolKind::data;
    if (record.type != abi::STT_NOTYPE || name.starts_with('.') || is_edge_marker(name)) return std::nullopt;
    // objcopy drops the type of a PE's static functions; elsewhere these are labels.
    if (record.binding == abi::STB_LOCAL && record.size == 0 && !from_pe_) return std::nullopt;
    return image_.layout().is_code(start) ? SymbolKind::function : SymbolKind::data;
  }

  [[nodiscard]] Extent extent_of(const SymbolRecord& record, SymbolKind kind) const {
    if (record.size != 0) return Extent::sized;
    // Compilers give every ELF object a size, and constants that have no symbol lie between them.
    return kind == SymbolKind::data && !from_pe_ ? Extent::unknown : unsized_;
  }

  // A function's value is not always its first instruction.
  void interpret_function_value(RawSymbol& symbol) const {
    if (image_.architecture().machine == Machine::arm) {
      symbol.thumb = symbol.start.value % 2 != 0;
      symbol.start = {align_down(symbol.start.value, 2)};
    } else if (descriptors_ != nullptr && descriptors_->range.contains(symbol.start)) {
      symbol.descriptor = true;
    }
  }

  const ElfImage& image_;
  SymbolClaims& claims_;
  Extent unsized_;
  bool from_pe_;
  const Region* descriptors_;
};

}  // namespace

void claim_static_symbols(const ElfImage& image, SymbolClaims& claims) {
  const StaticTable table = read_static_table(image);
  // After `strip --discard-all`, static functions hide between the symbols that are left.
  const bool from_pe = image.is_converted_pe();
  const bool complete = from_pe ||
                        std::ranges::any_of(table.symbols,
                                            [](const SymbolRecord& s) {
                                              return s.binding == abi::STB_LOCAL && s.type == abi::STT_FUNC;
                                            }) ||
                        !image.eh_frame();
  SymbolConverter converter(image, complete ? Extent::to_next : Extent::unknown, claims);
  claims.make_room_for(table.symbols.size());
  for (const SymbolRecord& record : table.symbols) {
    if (!converter.is_wanted(record)) continue;
    // The assembler writes name@VERSION, and name@@VERSION for the default one.
    const std::string_view spelled = table.strings.c_string(record.name);
    const size_t at = from_pe ? std::string_view::npos : spelled.find('@');
    RawSymbol* symbol = converter.add(record, spelled.substr(0, at));
    if (symbol == nullptr || at == std::string_view::npos) continue;
    symbol->old_version = !spelled.substr(at).starts_with("@@");
    symbol->version = spelled.substr(at + (symbol->old_version ? 1 : 2));
  }
}

void claim_dynamic_symbols(const ElfImage& image, const DynamicTables& tables, SymbolClaims& claims) {
  SymbolConverter converter(image, Extent::unknown, claims);
  for (size_t i = 0; i < tables.symbols.size(); ++i) {
    if (!converter.is_wanted(tables.symbols[i])) continue;
    RawSymbol* symbol = converter.add(tables.symbols[i], tables.strings.c_string(tables.symbols[i].name));
    const uint64_t index = image.integer(tables.version_indexes, i * 2, 2);
    const auto version = tables.version_names.find(static_cast<uint16_t>(index & abi::VERSYM_VERSION));
    if (symbol == nullptr || version == tables.version_names.end()) continue;
    symbol->version = version->second;
    symbol->old_version = (index & abi::VERSYM_HIDDEN) != 0;
  }
}

std::optional<uint64_t> value_of_symbol(const ElfImage& image, bool (*wanted)(std::string_view)) {
  const StaticTable table = read_static_table(image);
  for (const SymbolRecord& record : table.symbols) {
    if (record.section != abi::SHN_UNDEF && wanted(table.strings.c_string(record.name))) return record.value;
  }
  return std::nullopt;
}

}  // namespace symres::elf
