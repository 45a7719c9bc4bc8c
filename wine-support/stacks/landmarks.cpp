#include "wine-support/stacks/landmarks.hpp"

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

RangeMap<Landmark> find_landmarks(const SymbolTable& table) {
  std::vector<RangeMap<Landmark>::Entry> found;
  for (const RawSymbol& claim : table.claims()) {
    const auto* const known =
        std::ranges::find(kEntryPoints, claim.name.text, [](const auto& pair) { return pair.first; });
    if (known == kEntryPoints.end() || claim.source != Source::export_table) continue;
    if (const auto function = table.find(claim.start)) found.push_back({function->range, known->second});
  }
  return RangeMap<Landmark>(std::move(found));
}

}  // namespace

std::optional<Landmark> Landmarks::at(const unwind::Site& site) {
  if (site.module == nullptr || !site.is_in("ntdll.dll")) return std::nullopt;
  const auto [entry, added] = of_module_.try_emplace(site.module);
  if (added) entry->second = find_landmarks(site.module->table());
  const auto* found = entry->second.find(site.offset());
  return found == nullptr ? std::nullopt : std::optional(found->value);
}

}  // namespace symres::wine
