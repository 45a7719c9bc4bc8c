#include "cli/output/stack_printer.hpp"

#include "wine-support/crash/culprit.hpp"
#include "wine-support/crash/exception_codes.hpp"
#include "wine-support/crash/signature.hpp"
#include "wine-support/crash/wait_text.hpp"

namespace symres::cli {
namespace {

constexpr size_t kShortestFoldInText = 12;

std::vector<RuntimeAddress> addresses_of(const std::vector<wine::ReportFrame>& frames) {
  std::vector<RuntimeAddress> addresses;
  addresses.reserve(frames.size());
  for (const wine::ReportFrame& frame : frames) {
    // A frame without an address gets a unique one, so that it equals no other frame.
    addresses.push_back(frame.location().address.value_or(RuntimeAddress{UINT64_MAX - addresses.size()}));
  }
  return addresses;
}

std::string describe_thread(const wine::ReportThread& thread, const wine::CrashReport& report) {
  std::vector<std::string> parts;
  if (thread.id) parts.push_back(std::to_string(*thread.id));
  if (thread.windows_id)
    parts.push_back(thread.id ? fmt::format("(Windows {})", hex(*thread.windows_id))
                              : hex(*thread.windows_id));
  if (!thread.name.empty()) parts.push_back('"' + thread.name + '"');
  return join(parts, " ") + (thread.has_crashed ? ", " + wine::describe(report.cause) : "");
}

// Groups the threads that have the same stack, in the order of each group's first thread.
std::vector<std::vector<const wine::ReportThread*>> group_by_stack(
    const std::vector<wine::ReportThread>& threads) {
  std::vector<std::vector<const wine::ReportThread*>> groups;
  std::map<std::pair<std::vector<RuntimeAddress>, std::string>, size_t> index_of;
  for (const wine::ReportThread& thread : threads) {
    const size_t index =
        index_of
            .try_emplace({addresses_of(thread.frames), thread.end ? thread.end->detail : ""}, groups.size())
            .first->second;
    groups.resize(std::max(groups.size(), index + 1));
    groups[index].push_back(&thread);
  }
  return groups;
}

std::string side_of(const Location& location, const Cpu& cpu) {
  if (!location.format) return "?";
  return location.format == Format::elf ? "unix" : fmt::format("win{}", cpu.word_size * 8);
}

std::string describe_fold(const unwind::Fold& fold) {
  const std::string which =
      fold.period == 1 ? fmt::format("frame #{} repeats", fold.first - 1)
                       : fmt::format("frames #{} to #{} repeat", fold.first - fold.period, fold.first - 1);
  return fmt::format("... {} {} more times", which, fold.count / fold.period);
}

std::string_view lead_of(const wine::CrashReport& report) {
  if (is_one_of(wine::word_for(report.cause), "hang missing-module module-init device-lost")) return "";
  if (report.is_fatal) return "crash by ";
  return report.program.empty() ? "the log shows no fatal exception. The last serious one: " : "";
}

std::string describe_counts(const std::map<uint32_t, uint64_t>& count_of_code) {
  std::map<std::string, uint64_t> count_of_words;
  for (const auto& [code, count] : count_of_code) count_of_words[wine::describe_code(code)] += count;
  std::vector<std::string> parts;
  parts.reserve(count_of_words.size());
  for (const auto& [words, count] : count_of_words) parts.push_back(fmt::format("{} ({})", words, count));
  return join(parts, ", ");
}

// Lists the names that are not empty, each once, as in "main, worker (8)".
std::string list_with_counts(const std::vector<std::string>& names) {
  std::map<std::string, size_t> counts;
  for (const std::string& name : names) ++counts[name];
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) {
    if (!name.empty()) parts.push_back(count == 1 ? name : fmt::format("{} ({})", name, count));
  }
  return join(parts, ", ");
}

}  // namespace

std::vector<ShownFrame> frames_to_show(const std::vector<wine::ReportFrame>& frames, size_t shortest_fold) {
  const std::vector<unwind::Fold> folds = unwind::find_folds(addresses_of(frames), shortest_fold);
  std::vector<ShownFrame> shown;
  auto fold = folds.begin();
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    shown.push_back({depth});
    if (fold == folds.end() || fold->first != depth + 1) continue;
    shown.back().fold = *fold;
    depth += (fold++)->count;
  }
  return shown;
}

StackPrinter::StackPrinter(const wine::CrashReport& report, Style style)
    : report_(report), style_(style), text_(style.color, style.verbose) {
  // These reasons are given below the stacks.
  for (const wine::ModuleWithoutNames& module : report.modules_without_names)
    reasons_given_.emplace(module.module, module.miss.detail);
}

std::string StackPrinter::headline() const {
  const wine::ReportThread& thread = report_.threads.front();
  const bool is_hang = std::holds_alternative<wine::cause::Hang>(report_.cause);
  const std::string of_program = report_.program.empty() ? "" : " of " + report_.program;
  std::string where = report_.program.empty() ? "" : " (" + report_.program + ")";
  if (thread.windows_id && !is_hang)
    where = fmt::format(" (thread {:04x}{}{})", *thread.windows_id,
                        report_.dump && !thread.name.empty() ? " \"" + thread.name + '"' : "", of_program);
  // It gives no line number, because annotating a log shifts that.
  if (report_.cause_word() == "unknown" && report_.dump && report_.dump->has_lost_exception)
    return "the dump is cut off before its record of the crash" + where;
  if (report_.cause_word() == "unknown")
    return (report_.dump ? "the dump records no crash" : "the log has a stack, and does not say why") + where;
  return fmt::format("{}{}{}", lead_of(report_), wine::describe(report_.cause), where);
}

std::string StackPrinter::culprit() const {
  const auto& culprit = report_.culprit;
  if (!culprit || (culprit->module.empty() && culprit->kind == wine::Culprit::Kind::unknown)) return "";
  if (culprit->module.empty()) return fmt::format("the {}: {}.", word_for(culprit->kind), culprit->why);
  const bool has_kind = culprit->kind != wine::Culprit::Kind::unknown;
  return fmt::format("{}{}: {}.", culprit->module,
                     has_kind ? fmt::format(" ({})", word_for(culprit->kind)) : "", culprit->why);
}

std::vector<std::pair<std::string_view, std::string>> StackPrinter::dump_facts() const {
  if (!report_.dump) return {};
  std::vector<std::string> parameters;
  for (const uint64_t parameter : report_.dump->parameters) parameters.push_back(hex(parameter));
  std::vector<std::string> names;
  for (const Thread& thread : report_.dump->threads) names.push_back(thread.name);
  std::vector<std::string> unloaded;
  for (const UnloadedModule& module : report_.dump->unloaded_modules) unloaded.push_back(module.name);
  const std::string named = list_with_counts(names);
  std::vector<std::pair<std::string_view, std::string>> facts = {
      {"Exception parameters", join(parameters, ", ")},
      {"Threads", std::to_string(names.size()) + (named.empty() ? "" : ", among them " + named)},
      {"Unloaded modules", list_with_counts(unloaded)}};
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

std::string StackPrinter::summary() {
  std::string text = text_.strong("Summary: " + headline()) + "\n";
  const std::string signature = printable("Signature: " + wine::signature_of(report_).text()) + "\n";
  if (report_.threads.front().is_deadlocked) return text + threads() + signature;
  if (!report_.remark.empty()) text += printable(report_.remark) + "\n";
  if (!culprit().empty()) text += printable("Look first at " + culprit()) + "\n";
  text += stack();
  if (!report_.advice.empty()) text += printable(report_.advice) + "\n";
  text += signature;
  for (const auto& [label, value] : dump_facts())
    text += printable(fmt::format("{}: {}", label, value)) + "\n";
  std::vector<std::string> facts;
  for (const auto& [key, label] : kContextLabels) {
    if (const auto known = report_.context.find(std::string(key)); known != report_.context.end())
      facts.push_back(fmt::format("{}: {}", label, known->second));
  }
  return facts.empty() ? text : text + text_.faint(join(facts, " | ")) + "\n";
}

std::string StackPrinter::stack(bool with_advice) {
  const wine::ReportThread& thread = report_.threads.front();
  out_.clear();
  add_stack(thread);
  if (!thread.possible_callers.empty())
    out_ += "Possible callers, from the stack dump; they may be left over from earlier calls:\n";
  for (const wine::ReportFrame& frame : thread.possible_callers) add_frame(frame, "?  ", 0);
  if (report_.is_fatal && !report_.other_exceptions.empty())
    out_ += "Other exceptions, not fatal: " + describe_counts(report_.other_exceptions) + "\n";
  if (with_advice) add_modules_without_names();
  return std::move(out_);
}

std::string StackPrinter::threads() {
  out_.clear();
  for (const std::vector<size_t>& cycle : report_.deadlocks) {
    out_ +=
        text_.strong(fmt::format("Deadlock of {} thread{}:", cycle.size(), cycle.size() == 1 ? "" : "s")) +
        "\n";
    for (const std::string& sentence : wine::describe_deadlock(cycle, report_))
      out_ += "  " + printable(sentence) + "\n";
  }
  for (const auto& members : group_by_stack(report_.threads)) {
    if (!out_.empty()) out_ += '\n';
    if (members.size() > 1)
      out_ += text_.strong(fmt::format("{} threads with the same stack:", members.size())) + "\n";
    for (const wine::ReportThread* member : members) {
      out_ += text_.strong("Thread " + describe_thread(*member, report_));
      out_ +=
          (member->wait ? printable(" waits for " + wine::describe_wait(*member->wait, report_)) : "") + "\n";
    }
    add_stack(*members.front());
  }
  if (!report_.modules_without_names.empty()) out_ += '\n';
  add_modules_without_names();
  return std::move(out_);
}

void StackPrinter::add_stack(const wine::ReportThread& thread) {
  const std::vector<ShownFrame> shown =
      frames_to_show(thread.frames, style_.folds_recursion ? kShortestFoldInText : SIZE_MAX);
  size_t address_width = 0;
  for (const ShownFrame& item : shown)
    address_width =
        std::max(address_width,
                 hex(thread.frames[item.depth].location().address.value_or(RuntimeAddress()).value).size());
  for (const auto& [depth, fold] : shown) {
    const bool is_walked = std::holds_alternative<wine::WalkOrigin>(thread.frames[depth].origin);
    const size_t number_width =
        std::max<size_t>(std::to_string(shown.back().depth).size(), is_walked ? 1 : 2);
    add_frame(thread.frames[depth], fmt::format("#{:<{}}", depth, number_width), address_width);
    if (fold) out_ += "  " + text_.faint(describe_fold(*fold)) + "\n";
  }
  if (thread.omitted_frames != 0)
    out_ += fmt::format("  ... and {} more frames, which a summary leaves out\n", thread.omitted_frames);
  if (thread.end) {
    const bool is_whole = thread.end->reason == unwind::StopReason::outermost;
    out_ +=
        "  " + text_.faint(fmt::format("{}: {}", is_whole ? "End" : "Stopped", thread.end->detail)) + "\n";
  }
}

// Adds one frame. A frame from a stack walk also shows its side and its address. A frame from a log shows its
// address only if nothing else is known.
void StackPrinter::add_frame(const wine::ReportFrame& frame, const std::string& number,
                             size_t address_width) {
  const Location& location = frame.location();
  const std::string address = location.address ? hex(location.address->value) : "";
  std::string lead = "  " + number + " ";
  size_t indent = lead.size();
  std::string lines = text_.frame_lines(location, detail_for(location));
  if (const auto* walk = std::get_if<wine::WalkOrigin>(&frame.origin)) {
    lead += fmt::format("{:<5} {}  ", side_of(location, *walk->cpu),
                        text_.address(fmt::format("{:>{}}", address, address_width)));
    indent += address_width + 8;
    if (style_.verbose || walk->method == unwind::UnwindMethod::scan)
      lines.insert(lines.size() - 1, text_.faint(fmt::format(" [{}]", word_for(walk->method))));
  } else {
    if (!location.offset && location.address) lead += address + " ";
    lines = with_logged_words(std::move(lines), location, std::get<wine::LogOrigin>(frame.origin));
  }
  for (const std::string_view line : split(lines, "\n"))
    out_.append(std::exchange(lead, std::string(indent, ' '))).append(line) += '\n';
}

// Adds what the log says of a frame that symres cannot name.
std::string StackPrinter::with_logged_words(std::string lines, const Location& location,
                                            const wine::LogOrigin& origin) const {
  const auto& [name, file, line] = origin.logged;
  // A frame without an offset has nothing to show but its module's name, and why.
  if (!location.offset && !location.module.empty()) lines = printable(location.module) + "\n";
  if (location.has_name() || (name.empty() && file.empty())) return lines;
  lines.pop_back();
  if (!location.offset && location.module.empty()) lines.clear();
  const std::string place =
      file.empty() ? "" : fmt::format("{}at {}:{}", name.empty() ? "" : " ", file, line);
  return lines + (lines.empty() ? "" : "  ") + printable(name + place) + text_.faint(" [says the log]") +
         "\n";
}

MissDetail StackPrinter::detail_for(const Location& location) {
  const bool gives_reason = style_.verbose || !location.miss ||
                            reasons_given_.emplace(location.module, location.miss->detail).second;
  return gives_reason ? MissDetail::with_reason : MissDetail::nothing;
}

std::string StackPrinter::unnamed_part_of(const std::string& module) const {
  const auto is_named = [&](const wine::ReportFrame& frame) {
    return frame.location().module == module && frame.location().has_name();
  };
  const auto has_named = [&](const wine::ReportThread& thread) {
    return std::ranges::any_of(thread.frames, is_named);
  };
  return std::ranges::any_of(report_.threads, has_named) ? "part of " + module : module;
}

void StackPrinter::add_modules_without_names() {
  for (const auto& [module, miss, advice] : report_.modules_without_names) {
    out_ += printable(fmt::format("No names for {}: {}.{}{}", unnamed_part_of(module), miss.detail,
                                  advice.empty() ? "" : " ", advice)) +
            "\n";
  }
}

}  // namespace symres::cli
