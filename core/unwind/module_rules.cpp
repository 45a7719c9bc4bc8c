#include "core/unwind/module_rules.hpp"

#include <utility>

#include "core/unwind/cfi_rules.hpp"
#include "core/unwind/frame_programs.hpp"
#include "core/unwind/frameless_rules.hpp"
#include "core/x86/patterns.hpp"

namespace symres::unwind {

namespace {

// GCC's rules for a patchable 32-bit function start after `mov edi, edi; push ebp; mov ebp, esp`, and
// overlook the push if the next instruction undoes it.
FunctionRules with_patchable_prologue(FunctionRules function, const Image& image) {
  const ModuleOffset body = function.range.begin;
  const ModuleOffset start = cpu_of(image) == &kX86 ? x86::start_of_patchable(image, body) : body;
  if (start == body || function.rows.empty()) return function;
  if (image.bytes_at(body).starts_with("\x5d")) function.rows.front().start = body + 1;
  function.rows.insert(function.rows.begin(),
                       {{start, rules_for_pushes({}, kX86, UnwindMethod::cfi)},
                        {start + 3, rules_for_pushes(std::array{Register::bp}, kX86, UnwindMethod::cfi)}});
  function.range.begin = start;
  return function;
}

// Some of Wine's 32-bit assembly, such as ExitProcess, builds a frame and has rules that never change.
FunctionRules with_undescribed_frame(FunctionRules function, const Image& image) {
  constexpr uint8_t kLeave = 0xc9;
  const ModuleOffset start = function.range.begin;
  const Bytes code = image.bytes_at(start).slice(0, function.range.size());
  if (cpu_of(image) != &kX86 || function.rows.size() != 1 ||
      (!code.starts_with("\x55\x8b\xec") && !code.starts_with("\x55\x89\xe5")))
    return function;
  const FrameRules at_entry = function.rows.front().rules;
  // The rules of a function that has no caller, or that starts with a frame, are meant as they are.
  if (std::cmp_not_equal(at_entry.cfa.offset, kX86.word_size) || at_entry.registers.size() != 1 ||
      at_entry.registers.begin()->second.kind != RegisterRule::Kind::at_offset)
    return function;
  FrameRules in_body = frame_pointer_rules(kX86);
  in_body.source = UnwindMethod::cfi;
  function.rows.push_back({start + 1, rules_for_pushes(std::array{Register::bp}, kX86, UnwindMethod::cfi)});
  function.rows.push_back({start + 3, in_body});
  // It ends in `ret` or `ret N`.
  for (const uint64_t last : {code.size() - 1, code.size() - 3}) {
    if (code.u8(last - 1) == kLeave && code.u8(last) == (last == code.size() - 1 ? 0xc3 : 0xc2))
      function.rows.push_back({start + last, at_entry});
  }
  return function;
}

FunctionRules corrected_rules(const dwarf::Fde& record, const Cpu& cpu, const Image& image) {
  return with_patchable_prologue(with_undescribed_frame(interpret(record, cpu), image), image);
}

}  // namespace

ModuleRules::ModuleRules(Module& module)
    : module_(module), cpu_(*cpu_of(module.image())), pdata_(module.image()) {}

void ModuleRules::CfiIndex::build() {
  std::vector<RangeMap<const dwarf::Fde*>::Entry> entries;
  entries.reserve(table.records.size());
  for (const dwarf::Fde& record : table.records) entries.push_back({record.range, &record});
  record_at = RangeMap<const dwarf::Fde*>(std::move(entries));
}

const ModuleRules::CfiIndex& ModuleRules::eh_frame() {
  if (!eh_frame_) {
    dwarf::read_eh_frame(module_.image(), eh_frame_.emplace().table);
    eh_frame_->build();
  }
  return *eh_frame_;
}

const ModuleRules::CfiIndex& ModuleRules::debug_frame() {
  if (!debug_frame_) {
    const DebugSources::DwarfHolder holder = module_.debug_sources().dwarf_holder();
    dwarf::read_debug_frame(*holder.image, holder.base, debug_frame_.emplace().table);
    debug_frame_->build();
  }
  return *debug_frame_;
}

const RangeMap<const FrameData*>& ModuleRules::frame_data() {
  if (frame_at_) return *frame_at_;
  for (const auto& info : module_.debug_sources().debug_info()) {
    if (frames_.empty() && cpu_ == kX86) frames_ = info->frame_data();
  }
  std::vector<RangeMap<const FrameData*>::Entry> entries;
  entries.reserve(frames_.size());
  for (const FrameData& frame : frames_) entries.push_back({frame.range, &frame});
  // Each step of a prologue starts a record that reaches as far as those before it.
  return frame_at_.emplace(std::move(entries), [](const FrameData* a, const FrameData* b) {
    return a->range.begin > b->range.begin;
  });
}

StandInRules& ModuleRules::stand_ins() { return stand_ins_ ? *stand_ins_ : stand_ins_.emplace(module_); }

std::optional<FrameRules> ModuleRules::at(ModuleOffset offset, bool starts_instruction) {
  if (auto rules = pdata_.at(offset, starts_instruction)) return rules;
  const auto* record = eh_frame().record_at.find(offset);
  if (record == nullptr) record = debug_frame().record_at.find(offset);
  // Clang's CFI for 32-bit Windows code leaves out epilogues. At a return, the frame is gone in any code.
  if (const auto pushed =
          record != nullptr && starts_instruction && cpu_ == kX86 && module_.image().format() == Format::pe
              ? cpu_.heuristics.pushed_in_epilogue(module_.image().bytes_at(offset))
              : std::nullopt;
      pushed && pushed->empty())
    return rules_for_pushes({}, cpu_, UnwindMethod::cfi);
  if (record != nullptr) {
    const FunctionRules function = corrected_rules(*record->value, cpu_, module_.image());
    return function.at(offset) != nullptr ? std::optional(*function.at(offset)) : std::nullopt;
  }

  const auto* frame = frame_data().find(offset);
  if (frame == nullptr) return stand_ins().at(offset);
  // Frame data leaves out epilogues.
  const auto pushed = starts_instruction
                          ? cpu_.heuristics.pushed_in_epilogue(module_.image().bytes_at(offset))
                          : std::nullopt;
  if (pushed) return rules_for_pushes(*pushed, cpu_, UnwindMethod::frame_data);
  const auto rules = translate(*frame->value);
  return rules && has_code(module_.image()) ? depths_.without_search(*rules, offset) : rules;
}

bool ModuleRules::is_leaf(ModuleOffset offset) const {
  return pdata_.table().is_whole() && !pdata_.table().find(offset);
}

void ModuleRules::for_each_frameless_function(const Visit& visit) {
  locations::Callees callees(cpu_, [&](ModuleOffset offset) { return module_.image().bytes_at(offset); });
  const auto& parts = frame_data().entries();
  for (auto part = parts.begin(); part != parts.end();) {
    // A function's first record covers all of it, and the others lie within that one.
    FunctionRules function{{part->range.begin, part->value->range.end}};
    bool is_frameless = true;
    for (; part != parts.end() && part->range.begin < function.range.end; ++part) {
      const auto rules = translate(*part->value);
      is_frameless = is_frameless && rules && rules->cfa.kind == CfaRule::Kind::search;
      if (is_frameless) function.rows.push_back({part->range.begin, *rules});
    }
    const auto symbol = is_frameless ? module_.table().find(function.range.begin) : std::nullopt;
    if (symbol) visit(without_searches(function, symbol->entry, callees));
  }
}

// `taken` maps the end of each range that has rules to its start, and grows with each visit.
void ModuleRules::cover_remaining_code(const std::map<ModuleOffset, ModuleOffset>& taken,
                                       const Visit& visit) {
  const Layout& layout = module_.image().layout();
  locations::Callees callees(cpu_, [&](ModuleOffset offset) { return module_.image().bytes_at(offset); });
  for (const SymbolTable::Entry& function : module_.table().entries()) {
    const auto next = taken.upper_bound(function.range.begin);
    const OffsetRange range{function.range.begin, next == taken.end()
                                                      ? function.range.end
                                                      : std::min(function.range.end, next->second)};
    if (!range.empty() && layout.is_code(range.begin))
      visit(rules_for_whole_function(range, function.entry, callees,
                                     [&](ModuleOffset offset) { return at(offset, true); }));
  }
  for (const Region& section : layout.sections) {
    for (ModuleOffset done = section.range.begin; section.executable && done < section.range.end;) {
      const auto next = taken.upper_bound(done);
      const OffsetRange gap{
          done, next == taken.end() ? section.range.end : std::min(section.range.end, next->second)};
      done = next == taken.end() ? section.range.end : next->first;
      visit({gap, {{gap.begin, assumed_frame_pointer_rules()}}});
    }
  }
}

void ModuleRules::for_each(std::span<const FunctionRules> preferred, const Visit& visit, Coverage coverage) {
  std::map<ModuleOffset, ModuleOffset> taken;  // From the end of a range to its start
  const auto offer = [&](const FunctionRules& function) {
    const auto next = taken.upper_bound(function.range.begin);
    if (function.rows.empty() || function.range.empty() ||
        (next != taken.end() && next->second < function.range.end))
      return;
    taken.emplace(function.range.end, function.range.begin);
    visit(function);
  };
  for (const FunctionRules& function : preferred) offer(function);
  for (size_t i = 0; i < pdata_.table().size(); ++i) offer(pdata_.of_entry(pdata_.table().at(i)));
  // Beside a PDB, CFI is Clang's, and is asked for one instruction at a time to add its epilogues.
  if (coverage == Coverage::all_code && module_.debug_sources().has(Source::pdb))
    return cover_remaining_code(taken, offer);
  for (const CfiIndex* index : {&eh_frame(), &debug_frame()}) {
    for (const dwarf::Fde& record : index->table.records) {
      if (!taken.contains(record.range.end)) offer(corrected_rules(record, cpu_, module_.image()));
    }
  }
  if (coverage == Coverage::all_code) return cover_remaining_code(taken, offer);
  if (coverage == Coverage::without_searches && has_code(module_.image())) for_each_frameless_function(offer);
  for (const auto& [range, frame] : frame_data().entries()) {
    if (const auto rules = translate(*frame)) offer({range, {{range.begin, *rules}}});
  }
  stand_ins().for_each(offer);
}

ModuleRules& RulesCache::of(const std::shared_ptr<Module>& module) {
  if (const auto known = kept_.find(module); known != kept_.end()) return known->second;
  std::erase_if(kept_, [](const auto& entry) { return entry.first.expired(); });
  return kept_.try_emplace(module, *module).first->second;
}

}  // namespace symres::unwind
