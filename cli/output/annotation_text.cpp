#include "cli/output/annotation_text.hpp"

namespace symres::cli {
namespace {

// Innermost first, as in a backtrace.
const std::string& lines_of(const wine::Answer& answer, const LocationText& text) {
  if (!answer.rendered.empty()) return answer.rendered;
  const Location& location = answer.location;
  for (const Frame& frame : location.frames) {
    if (frame.inlined) answer.rendered += text.inlined(frame) + text.faint(" [inlined]") + "\n";
  }
  answer.rendered += text.headline(location);
  // In a PDB, several names mean folded functions, and any of them may be the one that ran.
  if (location.symbol && location.symbol->source == Source::pdb && !location.symbol->aliases.empty()) {
    answer.rendered += "  " + text.aliases(location);
  }
  return answer.rendered += "\n";
}

void append_with_lead(std::string& lines, std::string_view body, const std::string& lead,
                      const std::string& next_lead) {
  bool first = true;
  for (const std::string_view line : split(body, "\n"))
    lines.append(std::exchange(first, false) ? lead : next_lead).append(line) += '\n';
}

void append_frames(std::string& lines, const std::vector<wine::Explanation>& frames, bool numbered,
                   const LocationText& text) {
  size_t number = 0;
  for (size_t i = 0; i < frames.size();) {
    const Location& location = frames[i].answer->location;
    size_t repeats = 1;
    while (i + repeats < frames.size() && location.address &&
           frames[i + repeats].answer->location.address == location.address)
      ++repeats;
    std::string lead = numbered ? fmt::format("  #{:<3}", number) : "  ?   ";
    if (location.module.empty() && location.address) lead += hex(location.address->value) + " ";
    append_with_lead(lines, lines_of(*frames[i].answer, text), lead, "      ");
    if (repeats > 1)
      lines +=
          text.faint(fmt::format("      and {} more time{}", repeats - 1, repeats == 2 ? "" : "s")) + "\n";
    number += repeats;
    i += repeats;
  }
}

std::string survived_line(const std::map<uint32_t, uint64_t>& survived) {
  std::map<std::string, uint64_t> by_words;
  for (const auto& [code, count] : survived) by_words[wine::describe_code(code)] += count;
  std::vector<std::string> parts;
  parts.reserve(by_words.size());
  for (const auto& [words, count] : by_words) parts.push_back(fmt::format("{} ({})", words, count));
  return join(parts, ", ");
}

}  // namespace

void append_explanation(std::string& lines, const wine::Explanation& explanation, const LocationText& text) {
  const std::string& body = lines_of(*explanation.answer, text);
  if (explanation.label.empty()) {
    lines += body;
  } else {
    const std::string lead =
        printable(explanation.label) + (explanation.possible_caller ? " (possible caller): " : ": ");
    append_with_lead(lines, body, lead, lead);
  }
  if (!explanation.false_name.empty()) {
    lines.insert(lines.size() - 1,
                 "  " + text.faint(fmt::format("(not {}, as the log has it)", explanation.false_name)));
  }
}

std::string summary_lines(const wine::Summary& summary, const LocationText& text) {
  // No line number: annotating shifts it.
  const std::string where =
      summary.thread.thread == 0 ? "" : fmt::format(" (thread {:04x})", summary.thread.thread);
  std::string lines =
      text.strong(summary.fatal
                      ? fmt::format("Summary: crash by {}{}", summary.description, where)
                      : fmt::format("Summary: the log calls no exception fatal. The last serious one: {}{}",
                                    summary.description, where)) +
      "\n";
  append_frames(lines, summary.stack, true, text);
  if (summary.omitted_frames != 0)
    lines += fmt::format("  ... and {} more frames, which a summary leaves out\n", summary.omitted_frames);
  if (!summary.possible_callers.empty()) {
    lines += "Possible callers, from the stack dump; they may be left over from earlier calls:\n";
    append_frames(lines, summary.possible_callers, false, text);
  }
  if (summary.fatal && !summary.survived.empty())
    lines += "Other exceptions, not fatal: " + survived_line(summary.survived) + "\n";
  for (const wine::MissingSymbols& missing : summary.missing) {
    lines += printable(fmt::format("No symbols for {}: {}. To mend it, {}.", missing.module,
                                   missing.miss.detail, missing.advice)) +
             "\n";
  }
  return lines;
}

void write_explanation(JsonObject& json, const wine::Explanation& explanation) {
  write_location(json, explanation.answer->location);
  json.number("log_line", explanation.line);
  json.text("found_by", word_for(explanation.found_by));
  json.text("register", explanation.found_by == wine::FoundBy::cpu_register ? explanation.label : "");
  json.boolean("possible_caller", explanation.possible_caller);
  json.text("false_name", explanation.false_name);
}

void write_summary(JsonObject& json, const wine::Summary& summary) {
  const auto id = [](uint64_t value) { return value == 0 ? std::nullopt : std::optional(value); };
  const auto locations = [&](std::string_view key, const std::vector<wine::Explanation>& list) {
    json.objects(key, list.size(), [&](JsonObject& item, size_t i) { write_explanation(item, list[i]); });
  };
  json.number("log_line", id(summary.line));
  json.boolean("fatal", summary.fatal);
  json.hex("code", id(summary.code.value_or(0)));
  json.text("description", summary.description);
  json.hex("address", summary.address);
  json.hex("windows_process", id(summary.thread.process));
  json.hex("windows_thread", id(summary.thread.thread));
  locations("stack", summary.stack);
  json.number("omitted_frames", summary.omitted_frames);
  locations("possible_callers", summary.possible_callers);
  json.objects("missing_symbols", summary.missing.size(), [&](JsonObject& item, size_t i) {
    item.text("module", summary.missing[i].module);
    item.text("reason", word_for(summary.missing[i].miss.reason));
    item.text("detail", summary.missing[i].miss.detail);
    item.text("advice", summary.missing[i].advice);
  });
  const std::vector<std::pair<uint32_t, uint64_t>> others(summary.survived.begin(), summary.survived.end());
  json.objects("other_exceptions", others.size(), [&](JsonObject& item, size_t i) {
    item.hex("code", others[i].first);
    item.text("description", wine::describe_code(others[i].first));
    item.number("count", others[i].second);
  });
}

}  // namespace symres::cli
