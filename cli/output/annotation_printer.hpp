#pragma once

#include <set>

#include "cli/output/console.hpp"
#include "cli/output/location_text.hpp"
#include "cli/output/output_style.hpp"
#include "wine-support/logs/annotator.hpp"

namespace symres::cli {

// Prints logs with their annotations, or only the parts that --json and --summary ask for.
class AnnotationPrinter final : public wine::AnnotatedOutput {
 public:
  AnnotationPrinter(Console& console, OutputStyle style, bool only_summaries)
      : console_(console),
        style_(style),
        only_summaries_(only_summaries),
        text_(console.has_color(), style.verbose) {}

  // Starts a log on a line of its own.
  void begin_log();
  void pass(std::string_view text) override;
  void explain(const wine::Explanation& explanation) override;
  void summarise(const wine::CrashReport& report);

 private:
  void end_line();
  void insert(std::string_view lines);
  const std::string& lines_of(const wine::Answer& answer);

  Console& console_;
  OutputStyle style_;
  bool only_summaries_;
  LocationText text_;
  std::string tail_ = "\n";                                      // The last two bytes that were passed
  std::set<std::pair<std::string, std::string>> reasons_given_;  // In this log, with their modules
  std::string unnamed_lines_;
  std::string scratch_;
};

}  // namespace symres::cli
