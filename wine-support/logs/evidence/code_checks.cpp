#include "wine-support/logs/evidence/code_checks.hpp"

#include "core/names/demangle.hpp"
#include "core/pe/exports.hpp"
#include "core/pe/pdata.hpp"
#include "core/resolve/call_sites.hpp"
#include "core/resolve/control_flow.hpp"
#include "wine-support/install/installation.hpp"
#include "wine-support/logs/evidence/fault_check.hpp"
#include "wine-support/modules/module_names.hpp"

namespace symres::wine {
namespace {

using Verdict = Finding::Verdict;

// Returns the last name alone, which is all that every Wine and every compiler spell alike.
std::string last_name_in(std::string_view name) {
  std::string outline = comparable_outline(without_signature({name, Decoration::x86_export}));
  outline.resize(std::min({outline.find('('), outline.find('.'), outline.size()}));
  return outline.substr(outline.find_last_of(':') + 1);
}

bool is_entry_of(Module& module, ModuleOffset entry, ModuleOffset inside) {
  const auto function = function_at(module, inside);
  return function && function->entry == entry;
}

bool is_in_export(Module& module, std::string_view name, ModuleOffset inside) {
  const auto entry = pe::find_export(module.image(), name);
  return entry && is_entry_of(module, past_jump_thunk(module.image(), *entry), inside);
}

// Whether a stack walk may skip frames. A 32-bit walk skips the functions that keep no frame pointer.
bool walks_skip_frames(const Image& image) { return image.architecture().machine == Machine::x86; }

// Whether the offset is in one of the functions in which every thread starts. Each has only one call that
// matters.
bool is_thread_start(Module& module, ModuleOffset offset) {
  Location location;
  module.explain(offset, NameStyle::demangled, location);
  return location.has_name() && is_one_of(location.symbol->name, "BaseThreadInitThunk RtlUserThreadStart");
}

}  // namespace

bool may_be_called(const Location& location, std::string_view claimed) {
  const std::string wanted = last_name_in(claimed);
  const auto agrees = [&](std::string_view name) { return last_name_in(name).ends_with(wanted); };
  if (!location.has_name()) return false;
  return std::ranges::any_of(location.symbol->aliases, agrees) ||
         std::ranges::any_of(location.frames, agrees, &Frame::function);
}

ModuleOffset position_of(const CodeClue& clue) {
  if (const auto* call = std::get_if<clue::Call>(&clue)) return std::max(call->offset, call->callee);
  return std::visit([](const auto& logged) { return logged.offset; }, clue);
}

Finding CodeChecks::check(const CodeClue& clue) {
  // An address past the end is in whatever comes after the module.
  if (position_of(clue).value > image().layout().size && !std::holds_alternative<clue::Function>(clue))
    return {};
  return std::visit([this](const auto& logged) { return check(logged); }, clue);
}

bool CodeChecks::agrees_when_shifted(const CodeClue& clue, const Finding& finding, int64_t shift) {
  const auto agrees_as_well = [&](const CodeClue& moved) {
    const Finding other = check(moved);
    return other.verdict == Verdict::agrees && other.strength >= finding.strength;
  };
  CodeClue moved = clue;
  auto* call = std::get_if<clue::Call>(&moved);
  if (call == nullptr) {
    std::visit([shift](auto& logged) { logged.offset = logged.offset + shift; }, moved);
    return agrees_as_well(moved);
  }
  // The lower end of a call may or may not have moved with the higher one.
  const auto [lower, higher] = call->offset < call->callee ? std::pair(&call->offset, &call->callee)
                                                           : std::pair(&call->callee, &call->offset);
  *higher = *higher + shift;
  if (agrees_as_well(moved)) return true;
  const ModuleOffset unmoved = std::exchange(*lower, *lower + shift);
  if (agrees_as_well(moved)) return true;
  // After several small edits, the two ends may have moved by different amounts.
  const auto target = lower == &call->callee && std::abs(shift) <= kLongestSmallShift
                          ? call_target(image(), call->offset).code
                          : std::nullopt;
  const auto callee = target ? function_at(*module_, *target) : std::nullopt;
  return callee && callee->range.begin <= unmoved + kLongestSmallShift &&
         unmoved < callee->range.end + kLongestSmallShift;
}

const pe::Import* CodeChecks::import_called_before(ModuleOffset offset) {
  const auto* pe = dynamic_cast<const pe::PeImage*>(&image());
  const auto slot = pe == nullptr ? std::nullopt : call_target(image(), offset).slot;
  if (!slot) return nullptr;
  if (!imports_) imports_ = pe::read_imports(*pe, strings_);
  const auto found = imports_->find(*slot);
  return found == imports_->end() ? nullptr : &found->second;
}

Finding CodeChecks::check(const clue::InstructionStart& logged) {
  const Agreement agreement = starts_instruction(*module_, logged.offset);
  if (agreement != Agreement::mismatch) return agreement == Agreement::match ? Finding::agrees(0) : Finding();
  // A paste may start at a frame that its writer has stepped back.
  if (follows_call(image(), logged.offset + 1) == Agreement::match) return {};
  return Finding::against(Verdict::doubtful_code,
                          fmt::format("none of its instructions starts at {}", hex(logged.offset.value)));
}

Finding CodeChecks::check(const clue::Fault& logged) {
  // A jump into data faults before any instruction runs.
  if (logged.state->kind == FaultState::Kind::access && !image().layout().is_code(logged.offset)) return {};
  Finding finding = check_fault(*logged.state, image(), logged.offset, logged.base);
  // An exception that a program raises itself, of any kind, is reported after a call in RaiseException.
  if (finding.verdict == Verdict::doubtful_code && is_builtin(image().file()) &&
      follows_call(image(), logged.offset) == Agreement::match)
    return {};
  return finding;
}

Finding CodeChecks::check(const clue::ReturnAddress& logged) {
  const bool is_arm = image().machine_at(logged.offset - 1) == Machine::arm64;
  const bool is_stepped_back = logged.stepped_back_on_arm && is_arm && !image().is_hybrid();
  const ModuleOffset offset = is_stepped_back ? logged.offset + 4 : logged.offset;
  Agreement agreement = follows_call(image(), offset);
  if (agreement == Agreement::mismatch && logged.may_be_stepped_back)
    agreement = follows_call(image(), offset + (is_arm ? 4 : 1));
  // An address that is checked only because it might be a return address agrees by chance too often to count.
  const bool counts = logged.missing_call != clue::MissingCall::nothing;
  if (agreement == Agreement::match) {
    if (is_builtin(image().file()) && is_thread_start(*module_, offset - 1))
      return Finding::agrees(strength::kCallTarget);
    return Finding::agrees(counts ? strength::kCallBefore : 0);
  }
  if (agreement == Agreement::cannot_tell || !counts) return {};
  // On x86 a walk that has lost its way picks up pointers to data and to functions.
  if (walks_skip_frames(image()) && image().layout().section_at(offset) != nullptr) {
    const auto function = module_->table().find(offset);
    if (!image().layout().is_code(offset)) return {};
    if (function && function->range.begin == offset)
      return Finding::against(
          Verdict::doubtful_frame,
          fmt::format("a function starts at {}, where the log returns", hex(offset.value)));
  }
  return Finding::against(
      logged.missing_call == clue::MissingCall::doubt ? Verdict::doubtful_frame : Verdict::contradicts,
      fmt::format("it has no call before {}, where the log returns", hex(offset.value)));
}

Finding CodeChecks::check(const clue::Call& logged) {
  // Another tool's walk may have stepped the return address back.
  const bool is_stepped_back =
      logged.link == clue::Link::consecutive && follows_call(image(), logged.offset) == Agreement::mismatch;
  const auto target = call_target(image(), is_stepped_back ? logged.offset + 1 : logged.offset).code;
  if (target && is_entry_of(*module_, *target, logged.callee)) return Finding::agrees(strength::kCallTarget);
  const bool is_return_of_leaf =
      logged.link == clue::Link::top_of_stack && has_pushed_nothing(*module_, logged.callee);
  if (is_return_of_leaf && follows_call(image(), logged.offset) == Agreement::mismatch)
    return Finding::against(Verdict::doubtful_code,
                            fmt::format("it has no call before {}, to which {} would return",
                                        hex(logged.offset.value), hex(logged.callee.value)));
  if (!target) return {};
  const bool is_only_a_word = logged.link <= clue::Link::top_of_stack && !is_return_of_leaf;
  const bool may_lack_frames =
      !is_return_of_leaf && (logged.link != clue::Link::adjacent || walks_skip_frames(image()));
  if (is_only_a_word || may_reach(*module_, *target, logged.callee, may_lack_frames)) return {};
  return Finding::against(may_lack_frames ? Verdict::doubtful_callee : Verdict::doubtful_code,
                          fmt::format("its call before {} does not lead to {}, as the log's does",
                                      hex(logged.offset.value), hex(logged.callee.value)));
}

Finding CodeChecks::check(const clue::CallOut& logged) {
  const pe::Import* import = import_called_before(logged.offset);
  if (import == nullptr) return {};
  if (logged.file && is_in_export(*logged.file, import->name, logged.callee))
    return Finding::agrees(strength::kCallTarget);
  return may_be_same_name(import->library, logged.module) ? Finding::agrees(strength::kImportedModule)
                                                          : Finding();
}

Finding CodeChecks::check(const clue::CallIn& logged) {
  if (is_in_export(*module_, logged.name, logged.offset)) return Finding::agrees(strength::kCallTarget);
  const auto entry = pe::find_export(image(), logged.name);
  if (!entry || !logged.is_certain || may_reach(*module_, *entry, logged.offset, walks_skip_frames(image())))
    return {};
  return Finding::against(walks_skip_frames(image()) ? Verdict::doubtful_callee : Verdict::doubtful_code,
                          fmt::format("the caller called {}, which in this file does not lead to {}",
                                      logged.name, hex(logged.offset.value)));
}

Finding CodeChecks::check(const clue::Function& logged) {
  const auto range = OffsetRange::of_size(logged.offset, logged.size);
  Agreement agreement = pe::has_pdata_entry(image(), range);
  // A debug file alone has no .pdata. One of its functions may have several entries, but no entry has two
  // functions.
  if (agreement == Agreement::cannot_tell && image().bytes_at(range.begin).empty()) {
    const auto function = function_at(*module_, range.begin);
    const auto last = function_at(*module_, range.end - 1);
    if (function && function->is_whole && function->range == range) agreement = Agreement::match;
    if (function && last && function->entry != last->entry) agreement = Agreement::mismatch;
  }
  if (agreement != Agreement::mismatch)
    return agreement == Agreement::match ? Finding::agrees(strength::kFunctionBounds) : Finding();
  return Finding::against(Verdict::contradicts,
                          fmt::format("it has no function at {}-{}, where the log unwound one",
                                      hex(range.begin.value), hex(range.end.value)));
}

Finding CodeChecks::check(const clue::FunctionStart& logged) {
  Location location;
  module_->explain(logged.offset, NameStyle::demangled, location);
  if (!location.has_name()) return {};
  const Symbol& symbol = *location.symbol;
  const ModuleOffset start = logged.offset - logged.distance;
  const bool has_name = logged.name.empty() || may_be_called(location, logged.name);
  if (has_name && symbol.start == start)
    return Finding::agrees(logged.name.empty() ? strength::kCallTarget : strength::kFunctionName);
  // A label may lie inside a function, and Clang's PDBs count a handler to the function that has it.
  bool may_differ = true;
  if (symbol.source == Source::pdb) may_differ = logged.name.empty() && symbol.start < start;
  if (symbol.source == Source::dwarf) may_differ = symbol.start - start <= kLongestHookPrologue;
  if (has_name && may_differ) return {};
  return Finding::against(
      Verdict::contradicts,
      fmt::format("it has {} at {}, where the log has {} at {}", symbol.name, hex(symbol.start.value),
                  logged.name.empty() ? "a function" : logged.name, hex(start.value)));
}

Finding CodeChecks::check(const clue::FunctionName& logged) {
  Location location;
  module_->explain(logged.offset, NameStyle::demangled, location);
  if (!location.has_name()) return {};
  const uint64_t distance = logged.offset - location.symbol->start;
  if (may_be_called(location, logged.name)) {
    // Old versions count to the byte before a return address, and so come out one short.
    const bool is_same_distance = distance - logged.distance <= 1 || distance + 1 == logged.distance;
    return is_same_distance || logged.is_from_debug_info
               ? Finding::agrees(is_same_distance ? strength::kFunctionName : strength::kCallTarget)
               : Finding();
  }
  const std::string why = fmt::format("it has {} at {}, where the log has {}", location.symbol->name,
                                      hex(logged.offset.value), logged.name);
  if (logged.is_from_debug_info) return Finding::against(Verdict::contradicts, why);
  // Even the nearest export lies at the distance that the log gives.
  const auto exported = pe::find_export(image(), logged.name);
  if (!exported || logged.offset - *exported + 1 - logged.distance <= 2) return {};
  return Finding::against(Verdict::doubtful_code, why);
}

}  // namespace symres::wine
