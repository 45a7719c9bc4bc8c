#include "core/pe/coff_symbols.hpp"

#include <llvm/Object/COFF.h>

#include "core/model/linker_names.hpp"

namespace symres::pe {
namespace {

namespace coff = llvm::COFF;

std::optional<Binding> binding_of(uint8_t storage_class) {
  switch (storage_class) {
    case coff::IMAGE_SYM_CLASS_EXTERNAL:
      return Binding::global;
    case coff::IMAGE_SYM_CLASS_WEAK_EXTERNAL:
      return Binding::weak;
    case coff::IMAGE_SYM_CLASS_STATIC:
      return Binding::local;
    default:
      return std::nullopt;
  }
}

std::optional<llvm::object::coff_symbol16> raw_symbol_at(const Headers& headers, uint64_t index) {
  return headers.symbols.record<llvm::object::coff_symbol16>(index * coff::Symbol16Size);
}

std::optional<CoffSymbol> take_symbol(const Headers& headers, uint64_t& index) {
  auto symbol = coff_symbol_at(headers, index);
  if (symbol) index += 1U + symbol->auxiliary_records;
  return symbol;
}

// Returns whether the table still has its local symbols. `strip --discard-all` leaves the global symbols, and
// then static functions hide between them.
bool lists_local_symbols(const Headers& headers) {
  for (uint64_t next = 0; const auto symbol = take_symbol(headers, next);) {
    if (symbol->storage_class == coff::IMAGE_SYM_CLASS_STATIC && symbol->function) return true;
  }
  return !headers.is_image;
}

}  // namespace

std::optional<CoffSymbol> coff_symbol_at(const Headers& headers, uint64_t index) {
  const Bytes bytes = headers.symbols.slice(index * coff::Symbol16Size);
  const auto raw = raw_symbol_at(headers, index);
  if (!raw) return std::nullopt;
  const uint16_t number = raw->SectionNumber;
  const bool in_section = number >= 1 && number <= headers.sections.size();
  return CoffSymbol{
      .name =
          bytes.u32(0) == 0 ? headers.strings.c_string(bytes.u32(4)) : bytes.padded_string(0, coff::NameSize),
      .value = raw->Value,
      .section = in_section ? std::optional<size_t>(number - 1) : std::nullopt,
      .absolute = static_cast<int16_t>(number) == coff::IMAGE_SYM_ABSOLUTE,
      .function = ((raw->Type & 0xf0) >> coff::SCT_COMPLEX_TYPE_SHIFT) == coff::IMAGE_SYM_DTYPE_FUNCTION,
      .storage_class = raw->StorageClass,
      .auxiliary_records = raw->NumberOfAuxSymbols,
  };
}

std::optional<uint32_t> image_base_symbol(const Headers& headers) {
  constexpr uint64_t kSectionNumberField = 12;
  // The search runs whenever a PE is opened, so it goes backwards: linkers put their own symbols last. No
  // auxiliary record can be mistaken for this symbol.
  for (uint64_t at = align_down(headers.symbols.size(), coff::Symbol16Size); at != 0;) {
    at -= coff::Symbol16Size;
    if (headers.symbols.u16(at + kSectionNumberField) != UINT16_MAX) continue;
    const auto symbol = coff_symbol_at(headers, at / coff::Symbol16Size);
    if (symbol && is_image_base_symbol(symbol->name)) return symbol->value;
  }
  return std::nullopt;
}

void claim_coff_symbols(const Headers& headers, const Layout& layout, SymbolClaims& claims) {
  const Decoration decoration =
      headers.architecture.machine == Machine::x86 ? Decoration::x86_symbol : Decoration::none;
  const Extent extent = lists_local_symbols(headers) ? Extent::to_next : Extent::unknown;
  claims.make_room_for(headers.symbols.size() / coff::Symbol16Size / 2);
  for (uint64_t next = 0, step = 0;; next += step) {
    const auto raw = raw_symbol_at(headers, next);
    if (!raw) break;
    step = 1U + raw->NumberOfAuxSymbols;
    const size_t number = uint16_t{raw->SectionNumber};
    if (number == 0 || number > layout.sections.size()) continue;
    const Region& section = layout.sections[number - 1];
    const ModuleOffset start = section.range.begin + raw->Value;
    if (!claims.wants(start) || !section.range.contains(start) || is_debug_section_name(section.name))
      continue;
    auto symbol = coff_symbol_at(headers, next);
    auto binding = binding_of(symbol->storage_class);
    // A weak definition is called .weak.NAME.OTHER, where OTHER only makes the symbol unique.
    if (constexpr std::string_view kWeak = ".weak."; symbol->name.starts_with(kWeak)) {
      symbol->name = symbol->name.substr(kWeak.size(), symbol->name.find('.', kWeak.size()) - kWeak.size());
      binding = Binding::weak;
    }

    // The type decides first: GCC gives some static functions the auxiliary record that otherwise
    // marks a section symbol. A function whose name was cut off still ends the one before it.
    if (symbol->name.empty() || (!symbol->function && symbol->name.starts_with('.'))) {
      if (symbol->name.empty() || symbol->auxiliary_records != 0) claims.boundaries.push_back(start);
      continue;
    }
    const bool in_code = section.executable && !is_pe_table_in_code(symbol->name);
    const bool is_label = !binding || (in_code && binding == Binding::local);
    const bool is_fixup = symbol->name.starts_with("__") && is_pe_fixup_marker(symbol->name);
    if (!symbol->function && (is_label || is_fixup || is_pe_edge_marker(symbol->name))) continue;

    const bool code = symbol->function || in_code;
    const bool import_slot = symbol->name.starts_with("__imp_");
    claims.symbols.push_back({.name = {symbol->name, import_slot ? Decoration::none : decoration},
                              .start = start,
                              .extent = extent,
                              .kind = code ? SymbolKind::function : SymbolKind::data,
                              .binding = binding.value_or(Binding::local),
                              .source = Source::symtab,
                              .typed = symbol->function || !in_code,
                              .thumb = code && headers.architecture.machine == Machine::arm});
  }
}

}  // namespace symres::pe
