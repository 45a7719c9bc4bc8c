#include "wine-support/logs/explainer.hpp"
#include "wine-support/logs/evidence/code_checks.hpp"

namespace symres::wine {
namespace {

// Old Wines name the nearest export at any distance, and all look up a return address as it stands.
bool is_false_name(const std::string& claimed, const Location& location) {
  // "EntryPoint" is the name that dbghelp makes up for a program's start.
  if (claimed.empty() || !location.symbol || (location.match == Match::unverified && claimed != "EntryPoint"))
    return false;
  // Without a name of our own, the log's may come from symbols that we lack.
  if (!location.has_name()) return location.near && location.near->symbol == claimed;
  return !may_be_called(location, claimed);
}

std::string advice_for(const Miss& miss, bool builtin) {
  if (miss.reason == Reason::no_symbol) {
    return builtin ? "install Wine's debug symbols, or name an unstripped build of it with -s"
                   : "name its PDB, its debug file or an unstripped copy with -s";
  }
  if (miss.reason == Reason::unconfirmed_file)
    return builtin ? "if the log is from that Wine, say so with --wine"
                   : "if that is the build that ran, name it or its folder with -s";
  if (builtin) return "get the Wine build that wrote the log, and name it with --wine or -s";
  return "get that file from the build that crashed, and name it or its folder with -s";
}

}  // namespace

void Explainer::begin_log() {
  assumed_.clear();
  if (known_is_process_) return;
  const auto installations = std::make_shared<InstallationEvidence>();
  for (const PlacedModule& known : known_.modules()) {
    if (!known.open()) continue;
    const auto& module = assumed_.emplace_back(
        std::make_shared<LoggedModule>(known.description().name, known.base(), installations));
    module->set_file({.module = known.open()->module, .is_named_by_user = true, .is_named_alone = true});
  }
}

ModulePointer Explainer::assumed_at(RuntimeAddress address) const {
  const auto holds = [&](const ModulePointer& module) { return module->may_hold(address); };
  return std::ranges::count_if(assumed_, holds) == 1 ? *std::ranges::find_if(assumed_, holds) : nullptr;
}

void Explainer::gather_clues(std::span<const Mention> mentions) {
  if (assumed_.empty()) return;
  Mention callee;
  for (const Mention& mention : mentions) {
    if (mention.module || !mention.address) continue;
    Mention placed = mention;
    placed.place_in(assumed_at(*mention.address));
    // These frames need not be neighbours in one stack, so the link can only speak for the file.
    callee.found_by = FoundBy::stack_dump;
    if (mention.found_by == FoundBy::backtrace) placed.link_to(callee);
    callee = std::move(placed);
  }
}

std::shared_ptr<const Answer> Explainer::answer_from_known(const Mention& mention) {
  const RuntimeAddress address = mention.address.value_or(RuntimeAddress());
  if (!known_is_process_) {
    const ModulePointer module = assumed_at(address);
    if (!module) return nullptr;
    Mention placed = mention;
    placed.place_in(module);
    return module->answer(placed.offset, mention.role, files_, style_);
  }
  const auto holds = [&](const PlacedModule& module) { return module.holds(address); };
  const auto holder = std::ranges::find_if(known_.modules(), holds);
  if (holder == known_.modules().end()) {
    Answer generated{known_.locate(frame_address(mention.role, nullptr, {}, {address.value}), style_), true};
    return generated.location.has_name() ? std::make_shared<Answer>(std::move(generated)) : nullptr;
  }
  if (std::ranges::count_if(known_.modules(), holds) > 1) return nullptr;
  const PlacedModule::Opening& opened = holder->open();
  const Image* image = opened ? &opened->module->image() : nullptr;
  const ModuleOffset offset = holder->offset_of(address);
  return std::make_shared<Answer>(
      Answer{holder->locate(frame_address(mention.role, image, holder->base(), offset), style_),
             image != nullptr && image->layout().is_code(offset)});
}

std::optional<Explanation> Explainer::explain(const Mention& mention) {
  if (mention.answer) return Explanation{mention.line, mention.found_by, mention.answer};
  std::shared_ptr<const Answer> answer;
  if (mention.module) answer = mention.module->answer(mention.offset, mention.role, files_, style_);
  if (mention.address && (!answer || answer->location.module.empty())) {
    if (auto from_known = answer_from_known(mention)) answer = std::move(from_known);
  }
  if (!answer) {
    const bool first_in_trace = mention.interest == Interest::if_any && mention.why_no_module != nullptr &&
                                !std::exchange(said_why_unplaced_, true);
    if (mention.interest != Interest::always && !first_in_trace) return std::nullopt;
    const bool returns = frame_address(mention.role, nullptr, {}, {}).is_return_address();
    const Miss miss{Reason::no_module, mention.why_no_module == nullptr ? "" : mention.why_no_module};
    answer = std::make_shared<Answer>(
        Answer{{.address = mention.address, .return_address = returns, .miss = miss}});
    return Explanation{mention.line, mention.found_by, std::move(answer)};
  }

  const Location& location = answer->location;
  if (mention.interest == Interest::if_code && (!answer->in_code || !location.symbol)) return std::nullopt;
  if (mention.interest == Interest::if_any && !location.symbol) {
    if (location.module.empty() || !mention.module || std::exchange(mention.module->miss_was_reported, true))
      return std::nullopt;
  }
  const bool is_value = mention.found_by == FoundBy::stack_dump || mention.found_by == FoundBy::cpu_register;
  Explanation explanation{mention.line, mention.found_by, answer, mention.label,
                          is_value && location.return_address};
  if (is_false_name(mention.claimed_name, location)) explanation.false_name = mention.claimed_name;
  return explanation;
}

Summary Explainer::summarise(const Exception& exception) {
  Summary summary{exception.line,   exception.fatal,   exception.code,   describe(exception),
                  exception.thread, exception.address, exception.handled};
  summary.omitted_frames = exception.omitted_frames;
  for (Mention frame : exception.stack) {
    frame.interest = Interest::always;
    auto explanation = explain(frame);
    if (!explanation) continue;
    const Location& location = summary.stack.emplace_back(std::move(*explanation)).answer->location;
    if (!location.miss || location.module.empty() ||
        std::ranges::count(summary.missing, location.module, &MissingSymbols::module) != 0)
      continue;
    const bool has_debug_file =
        location.miss->reason == Reason::no_symbol && location.miss->file_to_inspect.empty();
    if (!has_debug_file)
      summary.missing.push_back({location.module, *location.miss,
                                 advice_for(*location.miss, frame.module && frame.module->builtin)});
  }
  for (const Mention& word : exception.stack_words) {
    const auto explanation = explain(word);
    const auto is_same = [&](const Explanation& other) {
      return other.answer->location.address == word.address;
    };
    if (explanation && explanation->possible_caller && std::ranges::none_of(summary.stack, is_same) &&
        std::ranges::none_of(summary.possible_callers, is_same)) {
      summary.possible_callers.push_back(*explanation);
    }
  }
  return summary;
}

}  // namespace symres::wine
