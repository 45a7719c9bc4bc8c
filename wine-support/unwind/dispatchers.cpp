#include "wine-support/unwind/dispatchers.hpp"

#include "core/x86/decoder.hpp"

namespace symres::wine {
namespace {

using layouts::NtdllDispatcher;

constexpr auto kEntryPoints = std::to_array<std::pair<std::string_view, NtdllDispatcher>>({
    {"KiUserExceptionDispatcher", NtdllDispatcher::exception},
    {"KiUserApcDispatcher", NtdllDispatcher::apc},
    {"KiUserCallbackDispatcher", NtdllDispatcher::callback},
    {"RtlUserThreadStart", NtdllDispatcher::thread_start},
    {"LdrInitializeThunk", NtdllDispatcher::thread_start},
});

// Returns the target of a function's opening jump. On x86, RtlUserThreadStart only moves its arguments, and
// jumps to the function that stays on the stack.
ModuleOffset past_opening_jump(const Image& image, ModuleOffset start) {
  constexpr uint64_t kLongestOpening = 16;
  for (ModuleOffset at = start;
       image.architecture().machine == Machine::x86 && at < start + kLongestOpening;) {
    const auto instruction = x86::decode(image.bytes_at(at), at.value, Machine::x86);
    if (instruction && instruction->flow == x86::Flow::jump)
      return {instruction->target.value_or(start.value)};
    if (!instruction || instruction->flow != x86::Flow::next) break;
    at = at + instruction->size;
  }
  return start;
}

}  // namespace

RangeMap<NtdllDispatcher> find_ntdll_dispatchers(Module& ntdll) {
  const SymbolTable& table = ntdll.table();
  std::vector<RangeMap<NtdllDispatcher>::Entry> found;
  for (size_t i = 0; i < table.claim_count(); ++i) {
    const RawSymbol claim = table.claim(i);
    const auto* const known =
        std::ranges::find(kEntryPoints, claim.name.text, [](const auto& pair) { return pair.first; });
    if (known == kEntryPoints.end() || claim.source != Source::export_table) continue;
    const ModuleOffset start = known->second == NtdllDispatcher::thread_start
                                   ? past_opening_jump(ntdll.image(), claim.start)
                                   : claim.start;
    if (const auto function = table.find(start)) found.push_back({function->range, known->second});
  }
  return RangeMap<NtdllDispatcher>(std::move(found));
}

std::optional<NtdllDispatcher> NtdllDispatchers::at(const unwind::CodeLocation& location) {
  if (location.module == nullptr || !location.is_in("ntdll.dll")) return std::nullopt;
  const auto [entry, added] = of_module_.try_emplace(location.module);
  if (added) entry->second = find_ntdll_dispatchers(*location.module);
  const auto* found = entry->second.find(location.offset());
  return found == nullptr ? std::nullopt : std::optional(found->value);
}

}  // namespace symres::wine
