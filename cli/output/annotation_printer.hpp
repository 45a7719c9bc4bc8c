#pragma once

#include "cli/options.hpp"
#include "cli/output/annotation_text.hpp"
#include "cli/output/console.hpp"
#include "wine-support/logs/annotator.hpp"

namespace symres::cli {

// Prints a log with its annotations, or what --json and --summary leave of that.
class AnnotationPrinter final : public wine::AnnotatedOutput {
 public:
  AnnotationPrinter(Console& console, const Options& options)
      : console_(console), options_(options), text_(console.has_color(), options.verbose) {}

  void pass(std::string_view text) override;
  void explain(const wine::Explanation& explanation) override;
  void summarise(const wine::Summary& summary);
  // Keeps the next log's first line off the last line of this one.
  void end_line();

 private:
  void insert(std::string_view lines);

  Console& console_;
  const Options& options_;
  LocationText text_;
  std::string tail_ = "\n";  // The last two bytes that were passed
  std::string scratch_;
};

}  // namespace symres::cli
