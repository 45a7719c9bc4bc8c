#include "cli/output/annotation_printer.hpp"

namespace symres::cli {

void AnnotationPrinter::pass(std::string_view text) {
  if (options_.json || options_.summary) return;
  console_.print(text);
  tail_ += text.substr(text.size() - std::min<size_t>(text.size(), 2));
  tail_.erase(0, tail_.size() - std::min<size_t>(tail_.size(), 2));
}

void AnnotationPrinter::end_line() {
  if (!tail_.ends_with('\n')) pass("\n");
}

// Inserted lines end as the line above them does.
void AnnotationPrinter::insert(std::string_view lines) {
  end_line();
  while (!lines.empty()) {
    const size_t end = lines.find('\n');
    console_.print(wine::kAnnotationMarker);
    console_.print(lines.substr(0, end));
    console_.print(tail_ == "\r\n" ? "\r\n" : "\n");
    lines.remove_prefix(std::min(end, lines.size() - 1) + 1);
  }
}

void AnnotationPrinter::explain(const wine::Explanation& explanation) {
  if (options_.summary) return;
  if (options_.json) {
    console_.print(JsonObject::line([&](JsonObject& json) { write_explanation(json, explanation); }));
    return;
  }
  scratch_.clear();
  append_explanation(scratch_, explanation, text_);
  insert(scratch_);
}

void AnnotationPrinter::summarise(const wine::Summary& summary) {
  if (options_.json) {
    if (options_.summary)
      console_.print(JsonObject::line([&](JsonObject& json) { write_summary(json, summary); }));
  } else if (options_.summary) {
    console_.print(summary_lines(summary, text_));
  } else {
    insert(summary_lines(summary, text_));
  }
}

}  // namespace symres::cli
