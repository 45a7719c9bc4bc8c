#include "core/unwind/code_map.hpp"

#include "core/x86/decoder.hpp"
#include "core/x86/patterns.hpp"

namespace symres::unwind {

CodeMap::CodeMap(const AddressSpace& space, Process& process, RulesCache& tables)
    : process_(process), tables_(tables), mappings_(process.mappings().value_or(std::vector<Mapping>())) {
  std::vector<decltype(module_at_)::Entry> entries;
  for (const PlacedModule& placed : space.modules()) {
    const PlacedModule::Description& module = placed.description();
    entries.push_back({{module.range.begin + module.vacant_start, module.range.end}, &placed});
  }
  module_at_ = decltype(module_at_)(std::move(entries));
}

Site CodeMap::site_at(RuntimeAddress address) {
  Site site{address};
  const Mapping* mapping = mapping_at(mappings_, address);
  // Packers and hooks run code in sections that the file calls data.
  site.is_code = mapping != nullptr && mapping->executable.value_or(false);
  const auto* entry = module_at_.find(address);
  if (entry == nullptr) return site;
  site.placed = entry->value;
  const PlacedModule::Opening& opened = site.placed->open();
  const Region* section = opened ? opened->module->image().layout().section_at(site.offset()) : nullptr;
  site.is_code |= !opened || (section != nullptr && section->executable);
  // A PDB or a debug file can stand in for a module, but has neither its code nor its tables.
  const auto has_code = [](const Region& region) { return region.executable && region.file_size != 0; };
  if (!opened || std::ranges::none_of(opened->module->image().layout().sections, has_code)) return site;
  site.module = opened->module.get();
  if (can_unwind(site.module->image().architecture().machine)) site.tables = &tables_.of(opened->module);
  return site;
}

const FrameRules* CodeMap::rules_at(RuntimeAddress address, bool starts_instruction) {
  const auto [entry, added] = rules_[starts_instruction ? 1 : 0].try_emplace(address.value);
  if (const Site site = added ? site_at(address) : Site(); site.tables != nullptr)
    entry->second = site.tables->at(site.offset(), starts_instruction);
  return entry->second ? &*entry->second : nullptr;
}

std::optional<RuntimeAddress> CodeMap::function_entry(const Site& site) {
  const auto entry = site.module != nullptr ? site.module->table().find(site.offset()) : std::nullopt;
  return entry ? std::optional(site.placed->address_of(entry->entry)) : std::nullopt;
}

std::string CodeMap::code_at(RuntimeAddress address, uint64_t size) {
  std::string code = process_.read(address, size);
  const Site site = code.size() < size ? site_at(address) : Site();
  if (site.module != nullptr) code = site.module->image().bytes_at(site.offset()).slice(0, size).text();
  return code;
}

const CodeMap::Call& CodeMap::call_before(RuntimeAddress address, bool wide) {
  static const Call kNoCall;
  if (const auto known = calls_.find(address.value); known != calls_.end()) return known->second;
  const Site site = site_at(address - 1);
  if (!site.is_code) return kNoCall;
  Call& call = calls_[address.value];
  const auto judge = [&](Bytes code) {
    const x86::CallEnding ending = x86::call_ending(code, address.value, wide);
    if (ending.direct_target && site_at({*ending.direct_target}).is_code) {
      call = {Fit::possible, RuntimeAddress{*ending.direct_target}};
    } else if (ending.indirect) {
      call = {Fit::possible};
    }
  };
  // Memory may hold a breakpoint, and the file may be packed: a call in either will do.
  if (site.module != nullptr)
    judge(site.module->image().bytes_at(site.offset() + 1 - x86::kLongestCall).slice(0, x86::kLongestCall));
  if (call.fit != Fit::none) return call;
  for (uint64_t size = x86::kLongestCall; size >= 2; --size) {
    const std::string code = process_.read(address - size, size);
    if (code.size() != size) continue;
    judge(Bytes(code));
    return call;
  }
  if (site.module == nullptr) call.fit = Fit::unchecked;
  return call;
}

bool CodeMap::may_lead_to(RuntimeAddress target, const Site& callee, bool wide) {
  constexpr int kMaxThunks = 4;
  constexpr uint64_t kLongestFunction = 0x10000;
  const auto entry = function_entry(callee);
  for (int thunks = 0; thunks < kMaxThunks && target != entry; ++thunks) {
    const std::string bytes = code_at(target, 20);
    const uint64_t marker = bytes.starts_with("\xf3\x0f\x1e") ? 4 : 0;  // endbr
    const auto first = x86::decode(Bytes(bytes).slice(marker), target.value + marker, wide);
    if (!first || first->flow != x86::Flow::jump) break;
    if (!first->target) return true;
    target = {*first->target};
  }
  const Site called = site_at(target);
  if (called.placed != callee.placed) return false;
  if (!entry)
    return callee.placed == nullptr ||
           (target <= callee.address && callee.address - target < kLongestFunction);
  // Wine's functions are entered a few bytes before their unwind entries.
  if (target <= *entry && *entry - target <= 8) return true;
  const auto function = called.module->table().find(called.offset());
  return function &&
         x86::may_jump_to(
             called.module->image().bytes_at(function->range.begin).slice(0, function->range.size()),
             function->range.begin.value, called.placed->offset_of(*entry).value);
}

Fit CodeMap::fit(RuntimeAddress return_address, bool wide) { return call_before(return_address, wide).fit; }

Fit CodeMap::fit(RuntimeAddress return_address, bool wide, const Site& callee) {
  const Call call = call_before(return_address, wide);
  return call.target && !may_lead_to(*call.target, callee, wide) ? Fit::other_call : call.fit;
}

}  // namespace symres::unwind
