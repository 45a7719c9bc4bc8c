#include "core/model/image_base.hpp"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "core/base/bytes.hpp"

namespace symres {
namespace {

constexpr uint64_t kFourGiB = uint64_t{1} << 32;

// Returns the nearest address at or below `above` that has the given low half.
LinkAddress widen_below(uint32_t low_half, LinkAddress above) {
  const LinkAddress candidate{align_down(above.value, kFourGiB) + low_half};
  return candidate > above && candidate.value >= kFourGiB ? candidate - kFourGiB : candidate;
}

}  // namespace

ImageBase choose_image_base(const BaseEvidence& evidence) {
  std::vector<ImageBase> ways;
  const bool has_header = evidence.header && evidence.header->value != 0;
  if (has_header) ways.push_back({*evidence.header, BaseMethod::header});
  if (evidence.symbol) {
    const LinkAddress text =
        has_header ? *evidence.header + evidence.text_position : evidence.text.value_or(LinkAddress());
    ways.push_back({widen_below(*evidence.symbol, text), BaseMethod::symbol});
  }
  if (evidence.text && evidence.text->value >= evidence.text_position) {
    // Only headers precede .text, in the file as in memory, and their two sizes differ by less than
    // the alignment of an image.
    const LinkAddress base{align_down(evidence.text->value - evidence.text_position, kImageAlignment)};
    ways.push_back({base, BaseMethod::inferred});
  }
  if (ways.empty()) return {};

  ImageBase chosen = ways.front();
  for (const ImageBase& other : ways) {
    if (other.address == chosen.address || !chosen.disagreement.empty()) continue;
    chosen.disagreement = fmt::format("the ways to the image base disagree: {:#x} {} (used), but {:#x} {}",
                                      chosen.address.value, describe(chosen.method), other.address.value,
                                      describe(other.method));
  }
  return chosen;
}

bool is_image_base_symbol(std::string_view name) {
  return name == "__ImageBase" || name == "___ImageBase" || name == "__image_base__";
}

std::string_view word_for(BaseMethod method) {
  constexpr std::array kWords = {"header", "symbol", "inferred", "segments", "none"};
  return kWords[static_cast<size_t>(method)];
}

std::string_view describe(BaseMethod method) {
  constexpr std::array kPhrases = {"from the optional header",
                                   "from the symbol __ImageBase or __image_base__",
                                   "inferred from the address and position of .text",
                                   "from the lowest loadable segment", "as the file records none"};
  return kPhrases[static_cast<size_t>(method)];
}

}  // namespace symres
