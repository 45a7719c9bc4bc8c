#include "cli/output/report_markdown.hpp"

#include "cli/output/stack_printer.hpp"
#include "wine-support/crash/signature.hpp"

namespace symres::cli {
namespace {

// Returns at least `fewest` backticks, and more than any run of them in the text.
std::string fence_for(std::string_view text, size_t fewest) {
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    fewest = std::max(fewest, run + 1);
  }
  return fmt::format("{:`<{}}", "", fewest);
}

}  // namespace

std::string code_span(std::string_view text) {
  const std::string shown = printable(text);
  return fmt::format("{0}{1}{2}{1}{0}", fence_for(shown, 1), contains(shown, "`") ? " " : "", shown);
}

std::string code_block(std::string_view lines) {
  return fmt::format("{0}text\n{1}{0}\n", fence_for(lines, 3), lines);
}

std::string list_item(std::string_view label, std::string_view value) {
  return value.empty() ? "" : fmt::format("- **{}:** {}\n", label, code_span(value));
}

std::string summary_markdown(const wine::CrashReport& report, bool verbose) {
  StackPrinter printer(report, {.verbose = verbose});
  std::string text = fmt::format("### Summary: {}\n\n", report.cause_word());
  const auto add = [&](std::string_view label, std::string_view value) { text += list_item(label, value); };
  add("What happened", printer.headline());
  add("Details", report.remark);
  add("Look first at", printer.culprit());
  add("Signature", wine::signature_of(report).text());
  add("Advice", report.advice);
  for (const auto& [label, value] : printer.dump_facts()) add(label, value);
  for (const auto& [key, label] : kContextLabels) {
    if (const auto known = report.context.find(std::string(key)); known != report.context.end())
      add(label, known->second);
  }
  std::vector<std::string> unnamed;
  unnamed.reserve(report.modules_without_names.size());
  for (const wine::ModuleWithoutNames& each : report.modules_without_names)
    unnamed.push_back(printer.unnamed_part_of(each.module));
  add("No symbols for", join(unnamed, ", "));
  const std::string stack = printer.stack(false);
  return text + "\n" + (stack.empty() ? "" : code_block(stack) + "\n");
}

}  // namespace symres::cli
