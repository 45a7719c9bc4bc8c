#pragma once

#include "cli/output/json.hpp"
#include "cli/output/location_text.hpp"
#include "wine-support/logs/explainer.hpp"

// Explanations and summaries as lines, each ending in '\n', and as JSON.
namespace symres::cli {

void append_explanation(std::string& lines, const wine::Explanation& explanation, const LocationText& text);
std::string summary_lines(const wine::Summary& summary, const LocationText& text);

void write_explanation(JsonObject& json, const wine::Explanation& explanation);
void write_summary(JsonObject& json, const wine::Summary& summary);

}  // namespace symres::cli
