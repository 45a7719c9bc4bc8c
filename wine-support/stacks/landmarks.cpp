#include "wine-support/stacks/landmarks.hpp"

#include "core/x86/decoder.hpp"

namespace symres::wine {
namespace {

using layouts::Landmark;

constexpr auto kEntryPoints = std::to_array<std::pair<std::string_view, Landmark>>({
    {"KiUserExceptionDispatcher", Landmark::exception},
    {"KiUserApcDispatcher", Landmark::apc},
    {"KiUserCallbackDispatcher", Landmark::callback},
    {"RtlUserThreadStart", Landmark::thread_start},
    {"LdrInitializeThunk", Landmark::thread_start},
});

// On x86, RtlUserThreadStart only moves its arguments, and jumps to the function that stays on the stack.
ModuleOffset past_opening_jump(const Image& image, ModuleOffset start) {
  constexpr uint64_t kLongestOpening = 16;
  for (ModuleOffset at = start;
       image.architecture().machine == Machine::x86 && at < start + kLongestOpening;) {
    const auto instruction = x86::decode(image.bytes_at(at), at.value, false);
    if (instruction && instruction->flow == x86::Flow::jump)
      return {instruction->target.value_or(start.value)};
    if (!instruction || instruction->flow != x86::Flow::next) break;
    at = at + instruction->size;
  }
  return start;
}

}  // namespace

RangeMap<Landmark> find_landmarks(Module& ntdll) {
  const SymbolTable& table = ntdll.table();
  std::vector<RangeMap<Landmark>::Entry> found;
  for (size_t i = 0; i < table.claim_count(); ++i) {
    const RawSymbol claim = table.claim(i);
    const auto* const known =
        std::ranges::find(kEntryPoints, claim.name.text, [](const auto& pair) { return pair.first; });
    if (known == kEntryPoints.end() || claim.source != Source::export_table) continue;
    const ModuleOffset start =
        known->second == Landmark::thread_start ? past_opening_jump(ntdll.image(), claim.start) : claim.start;
    if (const auto function = table.find(start)) found.push_back({function->range, known->second});
  }
  return RangeMap<Landmark>(std::move(found));
}

std::optional<Landmark> Landmarks::at(const unwind::Site& site) {
  if (site.module == nullptr || !site.is_in("ntdll.dll")) return std::nullopt;
  const auto [entry, added] = of_module_.try_emplace(site.module);
  if (added) entry->second = find_landmarks(*site.module);
  const auto* found = entry->second.find(site.offset());
  return found == nullptr ? std::nullopt : std::optional(found->value);
}

}  // namespace symres::wine
