#include "core/pe/base.hpp"

#include "core/pe/coff_symbols.hpp"

namespace symres::pe {
namespace {

// Returns the lowest code address in .debug_aranges. Section headers have 32 bits for an address, so only
// DWARF shows all of one.
std::optional<LinkAddress> lowest_code_address(const Headers& headers, Bytes file) {
  const auto section = std::ranges::find(headers.sections, ".debug_aranges", &SectionHeader::name);
  if (section == headers.sections.end()) return std::nullopt;
  const uint64_t width = headers.architecture.address_size;
  std::optional<LinkAddress> lowest;
  Bytes sets = file.slice(section->file_offset.value, section->file_size);
  while (sets.u32(0) != 0) {
    const Bytes set = sets.slice(0, uint64_t{sets.u32(0)} + 4);
    for (uint64_t at = 16; set.holds(at, 2 * width); at += 2 * width) {
      const LinkAddress address{set.integer(at, static_cast<unsigned>(width))};
      const bool discarded = address.value < kImageAlignment;
      if (!discarded && (!lowest || address < *lowest)) lowest = address;
    }
    sets = sets.slice(set.size());
  }
  return lowest;
}

std::optional<LinkAddress> text_address(const Headers& headers, Bytes file, const SectionHeader& text) {
  const auto code = lowest_code_address(headers, file);
  if (!headers.is_image) {
    if (!code) return LinkAddress{text.address};
    const uint32_t into_text = static_cast<uint32_t>(code->value) - text.address;
    return into_text < text.memory_size ? *code - into_text : LinkAddress{text.address};
  }
  // The code could lie anywhere in .text; that settles the base only if one alignment fits.
  if (!code || code->value < text.address) return std::nullopt;
  const LinkAddress candidate{align_down(code->value - text.address, kImageAlignment) + text.address};
  const bool starts_text = candidate == *code;
  const bool only_fit = *code - candidate + kImageAlignment >= text.memory_size;
  return starts_text || only_fit ? std::optional(candidate) : std::nullopt;
}

}  // namespace

bool is_unlinked(const Headers& headers) {
  return !headers.is_image &&
         std::ranges::all_of(headers.sections, [](const SectionHeader& s) { return s.address == 0; });
}

ImageBase find_image_base(const Headers& headers, Bytes file) {
  if (is_unlinked(headers)) return {};
  BaseEvidence evidence{.header = headers.image_base, .symbol = image_base_symbol(headers)};
  const auto text = std::ranges::find_if(headers.sections, &SectionHeader::executable);
  if (text != headers.sections.end()) {
    evidence.text_position = headers.is_image ? text->address : text->file_offset.value;
    const bool header_knows = headers.image_base && headers.image_base->value != 0;
    if (!header_knows) evidence.text = text_address(headers, file, *text);
  }
  return choose_image_base(evidence);
}

}  // namespace symres::pe
