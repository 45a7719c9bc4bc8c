#include "wine-support/logs/explainer.hpp"

#include "wine-support/crash/advice.hpp"
#include "wine-support/crash/culprit.hpp"
#include "wine-support/logs/evidence/code_checks.hpp"

namespace symres::wine {
namespace {

// Whether the log's name for the function is wrong. Old Wines name the nearest export at any distance, and no
// Wine steps a return address back.
bool is_false_name(const std::string& claimed, const Location& location) {
  // "EntryPoint" is the name that dbghelp makes up for a module's start, and gives to all code after it.
  if (claimed == "EntryPoint" && !location.symbol) return true;
  if (claimed.empty() || !location.symbol || (location.match == Match::unverified && claimed != "EntryPoint"))
    return false;
  // Without a name of our own, the log's may come from symbols that we lack.
  if (!location.has_name()) return location.near && location.near->symbol == claimed;
  return !may_be_called(location, claimed);
}

LogOrigin origin_of(const LogAddress& logged, const Location& location) {
  const bool is_value =
      logged.context == LogContext::stack_dump || logged.context == LogContext::cpu_register;
  LogOrigin origin{logged.line, logged.context, logged.label, is_value && location.return_address};
  if (is_false_name(logged.logged_name, location)) {
    origin.false_name = logged.logged_name;
  } else {
    origin.logged = {logged.logged_name, logged.logged_file, logged.logged_line};
  }
  return origin;
}

std::string advice_for(const LoggedException& exception) {
  // A trace can have the whole stack that the missing report would have.
  const bool needs_more = exception.has_report || exception.stack.size() < 2 || !exception.address;
  return needs_more && !exception.advice.empty() ? exception.advice : advice_on(exception.cause);
}

// Tells a program from a DLL by the bases that linkers and Wine give them.
std::optional<bool> is_program(const LoggedModule& module) {
  const uint64_t base = module.base().value_or(RuntimeAddress()).value;
  if (base == 0x400000 || base == 0x140000000 ||
      (!module.request.program.empty() && module.is_named(base_name(module.request.program))))
    return true;
  return base == 0x10000000 || base == 0x180000000 || base >> 32 == 0x6fff ? std::optional(false)
                                                                           : std::nullopt;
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

void Explainer::gather_clues(std::span<const LogAddress> addresses) {
  if (assumed_.empty()) return;
  LogAddress callee;
  for (const LogAddress& logged : addresses) {
    if (logged.module || !logged.address) continue;
    LogAddress placed = logged;
    placed.place_in(assumed_at(*logged.address));
    // These frames need not be neighbours in one stack, so the link can only speak for the file.
    callee.context = LogContext::stack_dump;
    if (logged.context == LogContext::backtrace) placed.link_to(callee);
    callee = std::move(placed);
  }
}

std::shared_ptr<const Answer> Explainer::answer_from_known(const LogAddress& logged) {
  const RuntimeAddress address = logged.address.value_or(RuntimeAddress());
  if (!known_is_process_) {
    const ModulePointer module = assumed_at(address);
    if (!module) return nullptr;
    LogAddress placed = logged;
    placed.place_in(module);
    return module->answer(placed.offset, logged.kind, files_, style_);
  }
  const auto holds = [&](const PlacedModule& module) { return module.holds(address); };
  const auto holder = std::ranges::find_if(known_.modules(), holds);
  if (holder == known_.modules().end()) {
    Answer generated{known_.locate(frame_address(logged.kind, nullptr, {}, {address.value}), style_), true};
    return generated.location.has_name() ? std::make_shared<Answer>(std::move(generated)) : nullptr;
  }
  if (std::ranges::count_if(known_.modules(), holds) > 1) return nullptr;
  const PlacedModule::Opening& opened = holder->open();
  const Image* image = opened ? &opened->module->image() : nullptr;
  const ModuleOffset offset = holder->offset_of(address);
  return std::make_shared<Answer>(
      Answer{holder->locate(frame_address(logged.kind, image, holder->base(), offset), style_),
             image != nullptr && image->layout().is_code(offset)});
}

std::optional<Explanation> Explainer::explain(const LogAddress& logged) {
  if (logged.answer) return Explanation{logged.answer, {logged.line, logged.context}};
  std::shared_ptr<const Answer> answer;
  if (logged.module) answer = logged.module->answer(logged.offset, logged.kind, files_, style_);
  if (logged.address && (!answer || answer->location.module.empty())) {
    if (auto from_known = answer_from_known(logged)) answer = std::move(from_known);
  }
  if (!answer) {
    const bool first_in_trace = logged.policy == ReportPolicy::if_any && logged.why_no_module != nullptr &&
                                !std::exchange(said_why_unplaced_, true);
    if (logged.policy != ReportPolicy::always && !first_in_trace) return std::nullopt;
    const bool returns = frame_address(logged.kind, nullptr, {}, {}).is_return_address();
    const Miss miss{Reason::no_module, logged.why_no_module == nullptr ? "" : logged.why_no_module};
    answer = std::make_shared<Answer>(Answer{{.address = logged.address,
                                              .return_address = returns && logged.address,
                                              .module = logged.logged_module,
                                              .miss = miss}});
    return Explanation{answer, origin_of(logged, answer->location)};
  }

  const Location& location = answer->location;
  if (logged.policy == ReportPolicy::if_code && (!answer->in_code || !location.symbol)) return std::nullopt;
  if (logged.policy == ReportPolicy::if_any && !location.symbol) {
    if (location.module.empty() || !logged.module || std::exchange(logged.module->miss_was_reported, true))
      return std::nullopt;
  }
  return Explanation{answer, origin_of(logged, location)};
}

std::optional<ReportFrame> Explainer::frame_of(LogAddress logged, CrashReport& report) {
  logged.policy = ReportPolicy::always;
  const auto explanation = explain(logged);
  if (!explanation) return std::nullopt;
  ReportFrame frame{explanation->answer, explanation->origin};
  if (const ModulePointer& module = logged.module) {
    frame.is_in_wine = module->builtin || contains(module->request.path, "/wine/");
    frame.is_in_program = is_program(*module);
    frame.build = std::make_shared<BuildMarks>(module->build());
  }
  // A frame that has only an address lacks nothing if the log gives its source line.
  if (logged.module || (logged.address && logged.logged_line == 0))
    report.note_module_of(frame, logged.module && logged.module->builtin);
  return frame;
}

CrashReport Explainer::summarise(const LoggedException& exception) {
  const auto id_if_known = [](uint64_t id) { return id == 0 ? std::nullopt : std::optional(id); };
  CrashReport report{.cause = exception.cause,
                     .remark = exception.remark,
                     .advice = advice_for(exception),
                     .code = exception.code,
                     .address = exception.address,
                     .is_fatal = exception.fatal && !exception.is_unconfirmed,
                     .was_handled = exception.handled,
                     .log_line = exception.line};
  ReportThread thread{.windows_id = id_if_known(exception.thread.thread),
                      .windows_process = id_if_known(exception.thread.process),
                      .has_crashed = true,
                      .omitted_frames = exception.omitted_frames,
                      .lacks_inner_frames = exception.lacks_inner_frames};
  for (const LogAddress& logged : exception.stack) {
    if (auto frame = frame_of(logged, report)) thread.frames.push_back(std::move(*frame));
  }
  // Such a call has pushed its return address and nothing else, and winedbg's own walk misses that.
  if (const auto& words = exception.stack_words;
      is_stray_call(exception.cause) && !words.empty() && words.front().module &&
      (exception.stack.size() < 2 || exception.stack[1].address != words.front().address))
    thread.stray_caller = frame_of(words.front(), report);
  for (const LogAddress& word : exception.stack_words) {
    const auto explanation = explain(word);
    const auto is_same = [&](const ReportFrame& other) { return other.location().address == word.address; };
    if (explanation && explanation->origin.possible_caller && std::ranges::none_of(thread.frames, is_same) &&
        std::ranges::none_of(thread.possible_callers, is_same))
      thread.possible_callers.push_back({explanation->answer, explanation->origin});
  }
  report.threads.push_back(std::move(thread));
  if (report.is_fatal || report.cause_word() != "unknown") report.culprit = find_culprit(report);
  if (!report.culprit) report.culprit = exception.culprit;
  return report;
}

}  // namespace symres::wine
