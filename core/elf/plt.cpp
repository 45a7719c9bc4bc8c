#include "core/elf/plt.hpp"

#include <llvm/BinaryFormat/ELF.h>

#include <unordered_map>

#include "core/elf/plt_decoders.hpp"

namespace symres::elf {
namespace {

namespace abi = llvm::ELF;

struct SlotRelocations {
  uint32_t jump_slot = 0;
  uint32_t global_data = 0;
  uint32_t indirect = 0;
};

std::optional<SlotRelocations> slot_relocations_of(Machine machine) {
  switch (machine) {
    case Machine::x86:
      return {{abi::R_386_JUMP_SLOT, abi::R_386_GLOB_DAT, abi::R_386_IRELATIVE}};
    case Machine::x86_64:
      return {{abi::R_X86_64_JUMP_SLOT, abi::R_X86_64_GLOB_DAT, abi::R_X86_64_IRELATIVE}};
    case Machine::arm:
      return {{abi::R_ARM_JUMP_SLOT, abi::R_ARM_GLOB_DAT, abi::R_ARM_IRELATIVE}};
    case Machine::arm64:
      return {{abi::R_AARCH64_JUMP_SLOT, abi::R_AARCH64_GLOB_DAT, abi::R_AARCH64_IRELATIVE}};
    default:
      return std::nullopt;
  }
}

using Slots = std::unordered_map<uint64_t, const RelocationRecord*>;

std::vector<PltStub> decode_stubs(const ElfImage& image) {
  std::vector<PltStub> stubs;
  for (const Region& region : image.layout().sections) {
    // Without sections all code is searched. That is safe because only the relocations of the PLT
    // are known then, and nothing but a stub jumps through those slots.
    const bool has_stubs =
        region.name.starts_with(".plt") || region.name == ".iplt" || image.headers().sections.empty();
    if (!region.executable || !has_stubs) continue;
    decode_plt(image.architecture().machine, image.contents_of(region),
               image.layout().link_address_of(region.range.begin), stubs);
  }
  return stubs;
}

// Finds the GOT's base. i386 stubs count from ebx, and linkers disagree on where that points. The right place
// is the one from which most stubs reach a relocated slot.
LinkAddress find_got_base(const ElfImage& image, const DynamicTables& tables,
                          const std::vector<PltStub>& stubs, const Slots& slots) {
  std::vector<ModuleOffset> candidates;
  if (tables.plt_got) candidates.push_back(*tables.plt_got);
  for (const std::string_view name : {".got.plt", ".got"}) {
    if (const Region* section = image.layout().section_named(name))
      candidates.push_back(section->range.begin);
  }
  LinkAddress best;
  ptrdiff_t best_hits = 0;
  for (const ModuleOffset candidate : candidates) {
    const LinkAddress base = image.layout().link_address_of(candidate);
    const ptrdiff_t hits = std::ranges::count_if(stubs, [&](const PltStub& stub) {
      return stub.from_got_base && slots.contains(base.value + stub.slot);
    });
    if (hits > best_hits) std::tie(best, best_hits) = std::pair(base, hits);
  }
  return best;
}

ModuleOffset resolver_of(const ElfImage& image, const RelocationRecord& relocation) {
  const Bytes place = image.bytes_at(image.layout().offset_of(relocation.place));
  const uint64_t address =
      relocation.addend.value_or(image.integer(place, 0, image.architecture().address_size));
  const bool has_thumb_bit = image.architecture().machine == Machine::arm;
  return image.layout().offset_of(LinkAddress{has_thumb_bit ? align_down(address, 2) : address});
}

}  // namespace

void claim_plt_stubs(const ElfImage& image, const DynamicTables& tables, SymbolClaims& claims) {
  const auto types = slot_relocations_of(image.architecture().machine);
  if (!types) return;
  Slots slots;
  for (const RelocationRecord& record : tables.relocations) {
    if (record.type == types->jump_slot || record.type == types->global_data ||
        record.type == types->indirect) {
      slots.emplace(record.place.value, &record);
    }
  }
  if (slots.empty()) return;

  const std::vector<PltStub> stubs = decode_stubs(image);
  const LinkAddress got_base = find_got_base(image, tables, stubs, slots);
  for (const PltStub& stub : stubs) {
    const auto slot = slots.find(stub.from_got_base ? got_base.value + stub.slot : stub.slot);
    if (slot == slots.end()) continue;
    const RelocationRecord& relocation = *slot->second;
    RawSymbol symbol{.name = {.suffix = "@plt"},
                     .start = image.layout().offset_of(stub.start),
                     .size = stub.size,
                     .extent = Extent::sized,
                     .kind = SymbolKind::stub,
                     .binding = Binding::local,
                     .source = Source::stub,
                     .thumb = stub.thumb_size != 0};
    if (relocation.type == types->indirect) {
      symbol.named_after = resolver_of(image, relocation);
    } else if (relocation.symbol < tables.symbols.size()) {
      symbol.name.text = tables.strings.c_string(tables.symbols[relocation.symbol].name);
    }
    claims.symbols.push_back(symbol);
    if (image.architecture().machine != Machine::arm) continue;
    if (stub.thumb_size != 0) claims.instruction_sets.push_back({symbol.start, true});
    if (stub.thumb_size != stub.size)
      claims.instruction_sets.push_back({symbol.start + stub.thumb_size, false});
  }
}

}  // namespace symres::elf
